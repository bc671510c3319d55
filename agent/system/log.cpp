#include "agent/system/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "agent/config/config.h"
#include "agent/limits.h"
#include "ipc/system.h"
#include "ipc/text.h"

namespace sealant::agent::log {
namespace {

constexpr std::size_t kMaxLineBytes = 2048;
constexpr Nanoseconds kLineCost = kSecond / limits::kLogLinesPerSecond;

struct LevelState {
  std::string_view name;
  spdlog::level::level_enum level;
  std::string_view journal_prefix;
  Nanoseconds paid_until = 0;
  std::uint64_t dropped = 0;
};

bool stderr_is_journal() {
  struct stat status{};
  return fstat(STDERR_FILENO, &status) == 0 &&
         process_environment("JOURNAL_STREAM") == text("{}:{}", status.st_dev, status.st_ino);
}

std::unique_ptr<spdlog::logger> make_logger(spdlog::sink_ptr sink, bool bare) {
  auto logger = std::make_unique<spdlog::logger>("sealantd", std::move(sink));
  logger->set_pattern(bare ? "%v" : "%Y-%m-%dT%H:%M:%S.%e%z %-7l %v");
  logger->set_level(spdlog::level::debug);
  logger->flush_on(spdlog::level::debug);
  return logger;
}

struct Log {
  std::mutex mutex;
  Level least = Level::info;
  bool journal = stderr_is_journal();
  std::unique_ptr<spdlog::logger> console =
      make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>(), journal);
  std::unique_ptr<spdlog::logger> file;
  std::array<LevelState, 4> levels = {{{"debug", spdlog::level::debug, "<7>"},
                                       {"info", spdlog::level::info, "<6>"},
                                       {"warn", spdlog::level::warn, "<4>"},
                                       {"error", spdlog::level::err, "<3>"}}};

  void emit(const LevelState& state, const std::string& line) const {
    const std::string shown = journal ? std::string(state.journal_prefix) + line : line;
    console->log(state.level, spdlog::string_view_t(shown));
    if (file) file->log(state.level, spdlog::string_view_t(line));
  }
};

Log& the_log() {
  static Log log;
  return log;
}

}  // namespace

void configure(const std::string& level, const std::string& file) {
  std::unique_ptr<spdlog::logger> logger;
  try {
    if (!file.empty()) {
      logger = make_logger(std::make_shared<spdlog::sinks::basic_file_sink_st>(file), false);
    }
  } catch (const spdlog::spdlog_ex& failure) {
    throw Error(Code::bad_argument, text("log_file: {}", failure.what()));
  }
  Log& log = the_log();
  const std::scoped_lock lock(log.mutex);
  log.file = std::move(logger);
  log.least = static_cast<Level>(std::ranges::find(log.levels, level, &LevelState::name) -
                                 log.levels.begin());
}

void write(Level level, std::string_view line) {
  Log& log = the_log();
  const std::scoped_lock lock(log.mutex);
  if (level < log.least) return;

  LevelState& state = log.levels.at(static_cast<std::size_t>(level));
  const Nanoseconds now = ipc::monotonic_ns();
  if (state.paid_until > now + (limits::kLogLinesBurst * kLineCost)) {
    ++state.dropped;
    return;
  }
  state.paid_until = std::max(state.paid_until, now) + kLineCost;
  std::string shown = printable(line, kMaxLineBytes);
  if (state.dropped != 0) {
    shown +=
        text(" ({} earlier lines of this level were dropped)", std::exchange(state.dropped, 0));
  }
  log.emit(state, shown);
}

}  // namespace sealant::agent::log
