#include "tools/cli/filecoin_report.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/host.h"
#include "tools/cli/output.h"

namespace sealant::cli {

double seconds(std::uint64_t duration_ns) { return std::round(double(duration_ns) / 1e5) / 1e4; }

void FilecoinReport::add_time(std::string name, std::uint64_t duration_ns) {
  std::ranges::replace(name, ' ', '_');
  add(name + "_s", seconds(duration_ns));
}

void FilecoinReport::add_counts(const filecoin::CircuitCounts& counts) {
  add("rows", counts.rows);
  add("inputs", counts.inputs);
  add("aux", counts.aux);
  add("aux_in_a", counts.a_aux);
  add("inputs_in_b", counts.b_inputs);
  add("aux_in_b", counts.b_aux);
}

void FilecoinReport::add_totals(std::uint32_t jobs, std::uint64_t duration_ns) {
  add_time("total", duration_ns);
  if (jobs > 1) add("proofs_an_hour", std::round(36e12 * jobs / double(duration_ns)) / 10);
  add("peak_memory_mib", io::resident_memory().ordinary_peak_bytes() >> 20);
}

void FilecoinReport::print(const Globals& globals) const {
  Json all = Json::object();
  for (const auto& [name, value] : values_) {
    all.set(name, value);
    if (!globals.json) cli::print(std::format("{:24} {}", printable(name), value.text()));
  }
  if (globals.json) print_json(all);
}

}  // namespace sealant::cli
