#include "tools/cli/bench_compare.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/base/error.h"
#include "io/base/system.h"
#include "io/base/text.h"

namespace sealant::cli {

Timings read_timings(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw system_error("Cannot read " + printable(path));
  const auto refusal = [&path](const std::string& cause) {
    return Error(Code::malformed_input,
                 printable(path) + " " + cause + ". Write one with `sealant bench --json > FILE`.");
  };
  try {
    const nlohmann::json report = nlohmann::json::parse(file);
    if (report.at("version") != 1) throw refusal("comes from a newer version of Sealant");
    return report.at("timings_ms").get<Timings>();
  } catch (const std::ios_base::failure&) {
    throw refusal("is not a file");
  } catch (const nlohmann::json::exception& error) {
    throw refusal("is not a benchmark report (" + printable(error.what()) + ")");
  }
}

std::vector<Change> compare(const Timings& before, const Timings& now) {
  std::vector<Change> changes;
  for (const auto& [name, ms] : now) {
    if (before.contains(name)) changes.push_back({name, before.at(name), ms});
  }
  std::ranges::stable_sort(changes, {}, [](const Change& c) { return c.old_ms - c.new_ms; });
  return changes;
}

}  // namespace sealant::cli
