#include "prover/filecoin/vanilla/bincode.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <optional>
#include <string>
#include <type_traits>

#include "io/base/error.h"
#include "prover/parallel.h"

namespace sealant::filecoin {
namespace {

/// Reads one proof into lists that have their lengths already.
class Reader {
 public:
  Reader(std::span<const std::byte> bytes, std::size_t start) : bytes_(bytes), at_(start) {}

  /// Empty, or where the first value outside the field is.
  std::string outside_field;

  void integer(std::uint64_t& value) { value = next<std::uint64_t>(); }

  void element(Fr& value, std::string_view what) {
    const std::optional<Fr> read = element_of(next<Bytes32>());
    value = read.value_or(kZero);
    if (!read && outside_field.empty()) {
      outside_field = std::format("{} at byte {} is not an element of the field", what, at_ - 32);
    }
  }

  template <class Integer>
  void fixed(Integer expected, std::string_view what) {
    const auto found = next<Integer>();
    if (found == expected) return;
    throw Error(Code::malformed_input, std::format("at byte {}, {} is {} and should be {}",
                                                   at_ - sizeof found, what, found, expected));
  }

  void index(const Level& level, std::uint64_t& position) {
    const auto found = next<std::uint64_t>();
    if (found >= level.arity()) {
      throw Error(Code::malformed_input,
                  std::format("at byte {}, a path's index is {} and should be below {}",
                              at_ - sizeof found, found, level.arity()));
    }
    position |= found << level.first_bit;
  }

  [[nodiscard]] std::size_t position() const { return at_; }

  template <class T>
  T next() {
    if (bytes_.size() - at_ < sizeof(T)) {
      throw Error(Code::malformed_input, std::format("it is cut short at byte {}", bytes_.size()));
    }
    T value;
    std::memcpy(&value, &bytes_[at_], sizeof value);
    at_ += sizeof value;
    return value;
  }

 private:
  std::span<const std::byte> bytes_;
  std::size_t at_;
};

struct Writer {
  std::vector<std::byte> bytes;

  void integer(std::uint64_t value) { fixed(value, {}); }
  void element(const Fr& value, std::string_view what) { fixed(bytes_of(value), what); }
  void index(const Level& level, std::uint64_t position) { integer(level.index_of(position)); }
  void fixed(const auto& value, std::string_view /*what*/) {
    const auto raw = std::as_bytes(std::span(&value, 1));
    bytes.insert(bytes.end(), raw.begin(), raw.end());
  }
};

// The layouts, each written once for a Reader and a Writer.

void transfer_levels(auto& io, std::span<const Level> levels, auto& path) {
  io.fixed(levels.size(), "a path's length");
  for (const Level& level : levels) {
    io.fixed(level.siblings(), "a node's number of siblings");
    for (std::size_t i = 0; i < level.siblings(); ++i) {
      io.element(path.siblings[level.first_sibling + i], "a path's sibling");
    }
    io.index(level, path.position);
  }
}

void transfer_path(auto& io, const Tree& tree, auto& path) {
  const std::vector<Level> levels = tree.levels();
  const std::uint32_t apart = tree.levels_apart();
  const auto root_and_leaf = [&] {
    io.element(path.root, "a path's root");
    io.element(path.leaf, "a path's leaf");
  };
  io.fixed(apart, "the tag of a path's shape");
  if (apart == 0) root_and_leaf();
  transfer_levels(io, std::span(levels).first(levels.size() - apart), path);
  for (const Level& level : std::span(levels).last(apart)) transfer_levels(io, {&level, 1}, path);
  if (apart != 0) root_and_leaf();
}

template <class Proof>
void transfer(auto& io, const SectorSize& size, Proof& proof) {
  const Tree replica = Tree::of_replica(size);
  if constexpr (std::is_same_v<std::remove_const_t<Proof>, SectorProof>) {
    io.integer(proof.sector);
    io.element(proof.comm_r, "comm_r");
    io.fixed(std::uint64_t{1}, "the number of sectors in a proof");
    io.fixed(proof.paths.size(), "the number of challenges");
    for (auto& path : proof.paths) transfer_path(io, replica, path);
    io.element(proof.comm_c, "comm_c");
    io.element(proof.comm_r_last, "comm_r_last");
  } else {
    io.element(proof.comm_c, "comm_c");
    io.fixed(proof.apex_leaves.size(), "the number of apex leaves");
    for (auto& leaf : proof.apex_leaves) io.element(leaf, "an apex leaf");
    io.fixed(proof.challenges.size(), "the number of challenges");
    for (auto& challenge : proof.challenges) {
      transfer_path(io, replica, challenge.old_replica);
      transfer_path(io, Tree::of_data(size), challenge.data);
      transfer_path(io, replica, challenge.new_replica);
    }
  }
}

void read_elements(Reader& io, std::vector<Fr>& out, std::size_t count, std::string_view what) {
  io.fixed(count, "the length of a list of labels");
  out.resize(count);
  for (Fr& value : out) io.element(value, what);
}

/// `out` has its paths' lengths already.
void read_challenge(Reader& io, const SectorSize& size, PorepChallenge& out) {
  const auto read_column = [&](ColumnProof& column) {
    io.next<std::uint32_t>();  // The node, which the path says too.
    read_elements(io, column.labels, size.layers, "a column's label");
    transfer_path(io, Tree::of_replica(size), column.path);
  };
  const auto read_label = [&](LabelProof& label) {
    read_elements(io, label.parents, kLabelInputs, "a parent's label");
    label.layer = io.next<std::uint32_t>();
    io.integer(label.node);
  };
  transfer_path(io, Tree::of_data(size), out.data);
  transfer_path(io, Tree::of_replica(size), out.replica);
  read_column(out.column);
  const std::span<ColumnProof> parents = out.parents;
  for (const auto group : {parents.first(kDrgParents), parents.subspan(kDrgParents)}) {
    io.fixed(group.size(), "the number of parents");
    std::ranges::for_each(group, read_column);
  }
  io.fixed(std::uint64_t{size.layers}, "the number of labeling proofs");
  out.labelings.resize(size.layers);
  std::ranges::for_each(out.labelings, read_label);
  read_label(out.encoding);
}

std::uint64_t read_partition_count(Reader& io, const SectorSize& size) {
  const auto count = io.next<std::uint64_t>();
  if (count == size.porep_partitions || count == size.non_interactive_partitions) return count;
  throw Error(Code::malformed_input, std::format("it has {} partitions", count));
}

/// Throws malformed_input unless the bytes start as the circuit's proofs do.
void read_start(const Circuit& circuit, std::span<const std::byte> bytes) {
  const SectorSize& size = *circuit.size;
  Reader reader(bytes, 0);
  VanillaProofs blank = blank_proofs(circuit);
  if (auto* porep = std::get_if<PorepProofs>(&blank)) {
    read_partition_count(reader, size);
    reader.fixed(std::uint64_t{size.porep_challenges}, "the number of challenges");
    read_challenge(reader, size, porep->partitions[0][0]);
  } else if (auto* snap = std::get_if<SnapProofs>(&blank)) {
    transfer(reader, size, snap->partitions[0]);
  } else {
    transfer(reader, size, std::get<PostProofs>(blank).sectors[0]);
  }
}

template <class Proof>
std::vector<std::byte> write_all(const Circuit& circuit, std::span<const Proof> proofs) {
  Writer writer;
  for (const Proof& proof : proofs) transfer(writer, *circuit.size, proof);
  return std::move(writer.bytes);
}

Error unreadable(const ProofType& type, std::string_view cause) {
  const bool snap = type.circuit.kind == Kind::snap;
  return {
      Code::malformed_input,
      std::format("These are not the vanilla proofs of a {}: {}. Expected {} bytes of bincode "
                  "for each {}, back to back. Check the proof type and the sector size.",
                  type.name(), cause, bincode_bytes(type.circuit), snap ? "partition" : "sector")};
}

/// `wanted` is the number of proofs, if the type fixes it.
template <class Proof>
std::vector<Proof> read_all(const ProofType& type, std::span<const std::byte> bytes,
                            const Proof& blank, std::optional<std::size_t> wanted) {
  const std::size_t each = bincode_bytes(type.circuit);
  const auto read = [&](std::size_t i) {
    Proof proof = blank;
    Reader reader(bytes, i * each);
    transfer(reader, *type.circuit.size, proof);
    proof.unreadable = std::move(reader.outside_field);
    return proof;
  };
  const std::size_t count = std::max<std::size_t>(prover::divide_up(bytes.size(), each), 1);
  std::vector<Proof> proofs;
  try {
    // The first says best what is wrong with proofs of another type, and says it at once.
    proofs.push_back(read(0));
    if (count == wanted.value_or(count)) {
      proofs.resize(count);
      prover::parallel_for(count - 1, [&](std::size_t i) { proofs[i + 1] = read(i + 1); });
      return proofs;
    }
  } catch (const Error& error) {
    throw unreadable(type, error.what());
  }
  throw unreadable(
      type, std::format("they have {} bytes, and should have {}", bytes.size(), *wanted * each));
}

}  // namespace

std::size_t bincode_bytes(const Circuit& circuit) {
  const VanillaProofs blank = blank_proofs(circuit);
  const auto* snap = std::get_if<SnapProofs>(&blank);
  return (snap != nullptr ? to_bincode(circuit, snap->partitions)
                          : to_bincode(circuit, std::get<PostProofs>(blank).sectors))
      .size();
}

std::vector<SnapPartition> read_snap_partitions(const ProofType& type,
                                                std::span<const std::byte> bytes) {
  return read_all(type, bytes, std::get<SnapProofs>(blank_proofs(type.circuit)).partitions[0],
                  type.partitions());
}

PostProofs read_post_proofs(const ProofType& type, std::span<const std::byte> bytes) {
  const bool winning = type.circuit.kind == Kind::winning;
  return {read_all(type, bytes, std::get<PostProofs>(blank_proofs(type.circuit)).sectors[0],
                   winning ? std::optional<std::size_t>(1) : std::nullopt)};
}

PorepProofs read_porep_proofs(const SectorSize& size, std::span<const std::byte> bytes) {
  auto proofs = std::get<PorepProofs>(blank_proofs({Kind::porep, &size}));
  Reader reader(bytes, 0);
  try {
    proofs.partitions.resize(read_partition_count(reader, size), proofs.partitions[0]);
    for (std::vector<PorepChallenge>& partition : proofs.partitions) {
      reader.fixed(partition.size(), "the number of challenges");
      for (PorepChallenge& challenge : partition) read_challenge(reader, size, challenge);
    }
    reader.element(proofs.comm_r, "comm_r");
    reader.element(proofs.comm_d, "comm_d");
    reader.element(proofs.replica_id, "the replica id");
    proofs.seed = reader.next<Bytes32>();
    proofs.ticket = reader.next<Bytes32>();
    if (reader.position() != bytes.size()) {
      throw Error(Code::malformed_input,
                  std::format("it goes on after its end at byte {}", reader.position()));
    }
    if (!reader.outside_field.empty()) throw Error(Code::vanilla_invalid, reader.outside_field);
  } catch (const Error& error) {
    throw Error(error.code(), std::format("This is a commit phase 1 of a {} sector in bincode, but "
                                          "{}. Make it or copy it again.",
                                          size.name, error.what()));
  }
  return proofs;
}

std::optional<Circuit> circuit_of_bincode(std::span<const std::byte> bytes) {
  for (const Circuit& circuit : all_circuits()) {
    try {
      read_start(circuit, bytes);
      return circuit;
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

std::vector<std::byte> to_bincode(const Circuit& circuit,
                                  std::span<const SnapPartition> partitions) {
  return write_all(circuit, partitions);
}

std::vector<std::byte> to_bincode(const Circuit& circuit, std::span<const SectorProof> sectors) {
  return write_all(circuit, sectors);
}

}  // namespace sealant::filecoin
