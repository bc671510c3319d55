#include "prover/filecoin/facts.h"

#include <algorithm>
#include <format>

#include "io/base/error.h"
#include "io/base/text.h"
#include "io/base/units.h"

namespace sealant::filecoin {
namespace {

struct KindFacts {
  std::string_view name;
  std::string_view title;
  std::string_view file_prefix;
};

const KindFacts& facts_of(Kind kind) {
  static constexpr std::array<KindFacts, kKinds.size()> kFacts = {{
      {"porep", "PoRep", "stacked-proof-of-replication"},
      {"snap", "SnapDeals", "empty-sector-update"},
      {"window", "WindowPoSt", "proof-of-spacetime-fallback"},
      {"winning", "WinningPoSt", "proof-of-spacetime-fallback"},
  }};
  return kFacts.at(static_cast<std::size_t>(kind) - 1);
}

/// Five registered numbers in a row, one for each sector size.
struct TypeFamily {
  Kind kind;
  Variant variant;
  std::uint32_t first_registered;
  std::string_view before_size;
  std::string_view after_size;
};

constexpr std::array<TypeFamily, 8> kTypeFamilies = {{
    {Kind::porep, Variant::v1, 0, "StackedDrg", "V1"},
    {Kind::porep, Variant::current, 5, "StackedDrg", "V1_1"},
    {Kind::porep, Variant::synthetic, 10, "StackedDrg", "V1_1_Feat_SyntheticPoRep"},
    {Kind::porep, Variant::non_interactive, 15, "StackedDrg", "V1_2_Feat_NonInteractivePoRep"},
    {Kind::snap, Variant::current, 0, "StackedDrg", "V1"},
    {Kind::winning, Variant::current, 0, "StackedDrgWinning", "V1"},
    {Kind::window, Variant::v1, 5, "StackedDrgWindow", "V1"},
    {Kind::window, Variant::current, 10, "StackedDrgWindow", "V1_2"},
}};

struct ParameterFile {
  Kind kind;
  std::string_view size;
  std::string_view hash;
  std::string_view digest;
};

const ParameterFile& file_of(const Circuit& circuit) {
  static constexpr std::array<ParameterFile, kKinds.size() * kSectorSizes.size()> kFiles = {{
#include "prover/filecoin/parameter_files.inc"
  }};
  return *std::ranges::find_if(kFiles, [&](const ParameterFile& file) {
    return file.kind == circuit.kind && file.size == circuit.size->name;
  });
}

/// As a person may have typed it: in lower case, and without spaces.
std::string plain(std::string_view text) {
  std::string result = lower_case(trimmed(text));
  std::erase(result, ' ');
  return result;
}

}  // namespace

const SectorSize& parse_sector_size(std::string_view text) {
  const std::string typed = plain(text);
  for (const SectorSize& size : kSectorSizes) {
    if (typed == lower_case(size.name) || typed == size.short_name ||
        typed == std::to_string(size.bytes())) {
      return size;
    }
  }
  throw Error(Code::bad_argument,
              std::format("\"{}\" is no sector size: use 2KiB, 8MiB, 512MiB, 32GiB or 64GiB.",
                          printable(text, 80)));
}

std::string_view name(Kind kind) { return facts_of(kind).name; }

std::string_view title(Kind kind) { return facts_of(kind).title; }

Kind parse_kind(std::string_view text) {
  for (const Kind kind : kKinds) {
    if (plain(text) == name(kind)) return kind;
  }
  throw Error(Code::bad_argument,
              std::format("\"{}\" is no kind of proof: use porep, snap, window or winning.",
                          printable(text, 80)));
}

std::string Circuit::name() const {
  return std::format("{}-{}", filecoin::name(kind), size->short_name);
}

std::string Circuit::file_name() const {
  // The arities of a replica's tree: that of its base, and of up to two levels above.
  const std::string_view tree = size->log_nodes < 30    ? "8-0-0"
                                : size->log_nodes == 30 ? "8-8-0"
                                                        : "8-8-2";
  return std::format("v28-{}-merkletree-poseidon_hasher-{}{}-{}.params", facts_of(kind).file_prefix,
                     tree, kind == Kind::porep ? "-sha256_hasher" : "", file_of(*this).hash);
}

std::string_view Circuit::digest() const { return file_of(*this).digest; }

const std::vector<Circuit>& all_circuits() {
  static const std::vector<Circuit> circuits = [] {
    std::vector<Circuit> list;
    for (const Kind kind : kKinds) {
      for (const SectorSize& size : kSectorSizes) list.push_back({kind, &size});
    }
    return list;
  }();
  return circuits;
}

std::optional<Circuit> find_circuit(std::string_view name) {
  const std::string typed = plain(name);
  for (const Circuit& circuit : all_circuits()) {
    if (typed == circuit.name() || name == circuit.file_name()) return circuit;
  }
  return std::nullopt;
}

std::string ProofType::name() const {
  const auto* family = std::ranges::find_if(kTypeFamilies, [&](const TypeFamily& each) {
    return each.kind == circuit.kind && each.variant == variant;
  });
  return std::format("{}{}{}", family->before_size, circuit.size->name, family->after_size);
}

std::uint64_t ProofType::partitions(std::uint64_t sectors) const {
  const SectorSize& size = *circuit.size;
  switch (circuit.kind) {
    case Kind::porep:
      return variant == Variant::non_interactive ? size.non_interactive_partitions
                                                 : size.porep_partitions;
    case Kind::snap:
      return std::uint64_t{1} << size.log_snap_partitions;
    case Kind::window:
      return (sectors + size.window_sectors - 1) / size.window_sectors;
    case Kind::winning:
      break;
  }
  return 1;
}

const std::vector<ProofType>& all_proof_types() {
  static const std::vector<ProofType> types = [] {
    std::vector<ProofType> list;
    for (const TypeFamily& family : kTypeFamilies) {
      for (std::uint32_t i = 0; i < kSectorSizes.size(); ++i) {
        list.push_back(
            {{family.kind, &kSectorSizes[i]}, family.variant, family.first_registered + i});
      }
    }
    return list;
  }();
  return types;
}

ProofType proof_type(Kind kind, std::uint64_t registered) {
  return parse_proof_type(kind, std::to_string(registered));
}

ProofType proof_type(Circuit circuit, Variant variant) {
  for (const ProofType& type : all_proof_types()) {
    if (type.circuit == circuit && type.variant == variant) return type;
  }
  throw Error(Code::bad_argument, std::format("{} has no such variant.", title(circuit.kind)));
}

ProofType parse_proof_type(Kind kind, std::string_view text) {
  const std::string typed = plain(text);
  std::vector<std::uint32_t> known;
  for (const ProofType& type : all_proof_types()) {
    if (type.circuit.kind != kind) continue;
    if (typed == std::to_string(type.registered) || typed == lower_case(type.name())) return type;
    known.push_back(type.registered);
  }
  throw Error(Code::bad_argument,
              std::format("The registered proof \"{}\" is no {} that this version knows: those "
                          "have the numbers {} to {}.",
                          printable(text, 80), title(kind), known.front(), known.back()));
}

}  // namespace sealant::filecoin
