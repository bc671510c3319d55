// Filecoin's sector sizes, circuits, proof types and parameter files. The network fixes them all.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/statement.h"

namespace sealant::filecoin {

inline constexpr std::array kKinds = {Kind::porep, Kind::snap, Kind::window, Kind::winning};

inline constexpr unsigned kDrgParents = 6;
inline constexpr unsigned kParents = kDrgParents + 8;
/// A label hashes its parents' labels over and over, up to this many.
inline constexpr unsigned kLabelInputs = 37;
/// Layers count from 1. The first has only DRG parents. Expander parents are in the layer before.
constexpr unsigned parents_in_layer(unsigned layer) { return layer == 1 ? kDrgParents : kParents; }
constexpr unsigned parent_layer(unsigned layer, std::size_t parent) {
  return parent < kDrgParents ? layer : layer - 1;
}

inline constexpr unsigned kWindowChallenges = 10;
inline constexpr unsigned kWinningChallenges = 66;

struct SectorSize {
  std::string_view name;        ///< "32GiB"
  std::string_view short_name;  ///< "32g"
  unsigned log_nodes;           ///< A node has 32 bytes.

  unsigned layers;
  unsigned porep_challenges;  ///< In each partition.
  unsigned porep_partitions;
  unsigned non_interactive_partitions;

  unsigned snap_challenges;  ///< In each partition.
  unsigned log_snap_partitions;
  unsigned log_apex_leaves;
  /// The numbers of a node's high bits that SnapDeals' circuit lets rho depend on, and the place in
  /// that list of the one that the network uses.
  std::array<unsigned, 6> high_bit_choices;
  unsigned high_bit_choice;

  unsigned window_sectors;  ///< In each partition.

  [[nodiscard]] constexpr std::uint64_t nodes() const { return std::uint64_t{1} << log_nodes; }
  [[nodiscard]] constexpr std::uint64_t bytes() const { return 32 * nodes(); }
};

/// In the order of their registered numbers.
inline constexpr std::array<SectorSize, 5> kSectorSizes = {{
    {"2KiB", "2k", 6, 2, 2, 1, 13, 10, 0, 3, {1, 1, 1, 1, 1, 1}, 0, 2},
    {"8MiB", "8m", 18, 2, 2, 1, 13, 10, 2, 7, {7, 8, 9, 10, 11, 12}, 3, 2},
    {"512MiB", "512m", 24, 2, 2, 1, 13, 86, 4, 7, {7, 8, 9, 10, 11, 12}, 3, 2},
    {"32GiB", "32g", 30, 11, 18, 10, 126, 86, 4, 7, {7, 8, 9, 10, 11, 12}, 3, 2349},
    {"64GiB", "64g", 31, 11, 18, 10, 126, 86, 4, 7, {7, 8, 9, 10, 11, 12}, 3, 2300},
}};

/// Reads "32GiB", "32g" or a number of bytes, in either case. Throws bad_argument.
const SectorSize& parse_sector_size(std::string_view text);

/// "porep", "snap", "window" or "winning".
std::string_view name(Kind kind);
/// "PoRep", "SnapDeals", "WindowPoSt" or "WinningPoSt".
std::string_view title(Kind kind);
/// The inverse of name(), in either case. Throws bad_argument.
Kind parse_kind(std::string_view text);

/// One of the twenty circuits. Each has one parameter file.
struct Circuit {
  Kind kind;
  const SectorSize* size;

  bool operator==(const Circuit&) const = default;

  /// "porep-32g"
  [[nodiscard]] std::string name() const;
  /// "v28-stacked-proof-of-replication-....params"
  [[nodiscard]] std::string file_name() const;
  /// Of the published file, as parameters.json has it.
  [[nodiscard]] std::string_view digest() const;
};

const std::vector<Circuit>& all_circuits();
/// By its name(), in either case, or by its file_name().
std::optional<Circuit> find_circuit(std::string_view name);

/// How a proof's challenges and parents are derived.
enum class Variant : std::uint8_t {
  v1,  ///< The first graph of PoRep; WindowPoSt challenges that depend on the sector's position.
  current,
  synthetic,
  non_interactive,
};

struct ProofType {
  Circuit circuit;
  Variant variant;
  std::uint32_t registered;  ///< The chain's number for it.

  bool operator==(const ProofType&) const = default;

  /// As rust-fil-proofs has it: "StackedDrg32GiBV1_1".
  [[nodiscard]] std::string name() const;
  /// `sectors` counts only for a WindowPoSt.
  [[nodiscard]] std::uint64_t partitions(std::uint64_t sectors = 1) const;
};

const std::vector<ProofType>& all_proof_types();
/// These throw bad_argument.
ProofType proof_type(Kind kind, std::uint64_t registered);
ProofType proof_type(Circuit circuit, Variant variant = Variant::current);
/// From its name() in either case, or its number.
ProofType parse_proof_type(Kind kind, std::string_view text);

/// What a circuit's set-up depends on. Rows and inputs include those of the leading one.
struct CircuitCounts {
  std::uint32_t rows = 0;
  std::uint32_t inputs = 0;
  std::uint32_t aux = 0;
  std::uint32_t a_aux = 0;  ///< How many aux values the A query has a base for.
  std::uint32_t b_inputs = 0;
  std::uint32_t b_aux = 0;

  bool operator==(const CircuitCounts&) const = default;
};

/// For planning without running the circuit.
constexpr CircuitCounts counts_at_32gib(Kind kind) {
  constexpr std::array<CircuitCounts, kKinds.size()> kCounts = {{
      {130'278'869, 328, 130'169'893, 129'753'292, 1, 33'112'281},
      {81'049'504, 5, 80'978'488, 80'743'581, 1, 20'983'607},
      {125'305'057, 25'840, 126'902'376, 96'179'805, 1, 91'925'766},
      {370'723, 133, 375'210, 284'196, 1, 272'184},
  }};
  return kCounts.at(static_cast<std::size_t>(kind) - 1);
}

}  // namespace sealant::filecoin
