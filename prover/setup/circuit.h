// A circuit for tests and benchmarks, and its witnesses.
//
//   const Circuit circuit = synthetic_circuit(scaled(filecoin_shape("porep"), 16));
//   const auto srs = make_srs(circuit, platform);
//   const witness::Buffer buffer(circuit.assignment(seed).source());
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ipc/witness/writer.h"
#include "prover/partition.h"
#include "prover/setup/blueprint.h"
#include "prover/srs.h"

namespace sealant::prover::setup {

/// A whole witness as plain vectors, as a prover's caller holds it: 128 bytes a row.
struct Assignment {
  std::vector<Fr> inputs;
  std::vector<Fr> aux;
  std::vector<Fr> a;
  std::vector<Fr> b;
  std::vector<Fr> c;
  std::shared_ptr<const Densities> densities;

  /// Borrows the vectors.
  [[nodiscard]] witness::Source source() const;
};

class Circuit {
 public:
  /// Walks over every row once, on all cores, to find the densities.
  explicit Circuit(std::shared_ptr<const Blueprint> blueprint);

  [[nodiscard]] const witness::Shape& shape() const { return shape_; }
  [[nodiscard]] const SrsSizes& sizes() const { return sizes_; }
  [[nodiscard]] const std::shared_ptr<const Densities>& densities() const { return densities_; }

  /// The public inputs of the witness for `seed`, with the leading one.
  [[nodiscard]] std::vector<Fr> inputs(std::uint64_t seed) const {
    return blueprint_->inputs(seed);
  }
  /// Streams that witness on all cores, in a few MiB of memory each. `progress` counts aux values,
  /// and is called from many threads at once.
  void write_witness(std::uint64_t seed, witness::Writer& writer,
                     const Progress& progress = {}) const;
  [[nodiscard]] Assignment assignment(std::uint64_t seed) const;

  /// A thread's vectors, kept from one tile to its next.
  using Scratch = std::array<std::vector<Fr>, kSides + 1>;
  using TileVisitor = std::function<void(std::size_t index, const Tile&, Scratch&)>;

  [[nodiscard]] std::size_t tile_count() const { return blueprint_->tile_count(); }
  /// Visits tiles `begin` to `end` on all cores.
  void for_each_tile(std::size_t begin, std::size_t end, const TileVisitor& visit) const;

 private:
  using PartVisitor =
      std::function<void(witness::Vector, std::uint32_t first, std::span<const Fr>)>;
  void for_each_part(std::uint64_t seed, const PartVisitor& visit) const;

  std::shared_ptr<const Blueprint> blueprint_;
  witness::Shape shape_;
  SrsSizes sizes_;
  std::shared_ptr<const Densities> densities_;
};

}  // namespace sealant::prover::setup
