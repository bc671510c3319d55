#include "tools/gateway/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "io/base/text.h"

namespace sealant::gateway::log {
namespace {

void write(spdlog::level::level_enum level, std::string_view line) {
  static const auto logger = spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("gateway");
  logger->log(level, std::string_view(printable(line)));
}

}  // namespace

void info(std::string_view line) { write(spdlog::level::info, line); }
void warn(std::string_view line) { write(spdlog::level::warn, line); }

void finish() { spdlog::shutdown(); }

}  // namespace sealant::gateway::log
