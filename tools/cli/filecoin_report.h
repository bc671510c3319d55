// What the `sealant filecoin` commands print: a line for each value, or one JSON object.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "io/base/json.h"
#include "prover/filecoin/facts.h"
#include "tools/cli/command.h"

namespace sealant::cli {

class FilecoinReport {
 public:
  void add(std::string name, Json value) {
    values_.emplace_back(std::move(name), std::move(value));
  }
  /// As `name_s`, with underscores for spaces.
  void add_time(std::string name, std::uint64_t duration_ns);
  void add_counts(const filecoin::CircuitCounts& counts);
  /// The time, for more than one job their rate, and this process's peak memory.
  void add_totals(std::uint32_t jobs, std::uint64_t duration_ns);

  void print(const Globals& globals) const;

 private:
  std::vector<std::pair<std::string, Json>> values_;
};

/// To a tenth of a millisecond.
double seconds(std::uint64_t duration_ns);

}  // namespace sealant::cli
