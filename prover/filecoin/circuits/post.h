// The circuit of a WindowPoSt or a WinningPoSt.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "prover/filecoin/gadgets/merkle.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin::gadgets {

/// A WindowPoSt has a unit for each sector, and repeats its last sector to fill the partition. A
/// WinningPoSt repeats its one sector, with one path in each unit.
struct PostCircuit {
  static constexpr bool kRunsInSimd = true;

  Circuit circuit;
  std::span<const SectorProof> sectors;

  template <class S>
  struct Head {};

  [[nodiscard]] std::size_t units() const {
    return circuit.kind == Kind::winning ? kWinningChallenges : circuit.size->window_sectors;
  }

  template <class S>
  Head<S> head(S& /*s*/) const {
    return {};
  }

  /// Way i runs unit `first + i`.
  template <class S>
  void unit(S& s, const Head<S>& /*head*/, std::size_t first) const {
    const bool winning = circuit.kind == Kind::winning;
    Each<S, SectorProof> proofs;
    Each<S, MerklePath> paths;
    for (std::size_t way = 0; way < S::kWays; ++way) {
      const std::size_t index = std::min(first + way, units() - 1);
      proofs[way] = &sectors[std::min(index, sectors.size() - 1)];
      paths[way] = &proofs[way]->paths[winning ? index : 0];
    }

    const Num<S> comm_r_last = private_number(s, of_each(proofs, &SectorProof::comm_r_last));
    const Num<S> comm_c = private_number(s, of_each(proofs, &SectorProof::comm_c));
    const Num<S> comm_r = public_number(s, of_each(proofs, &SectorProof::comm_r));
    enforce_equal(s, comm_r, poseidon(s, Poseidon::arity_2, comm_c, comm_r_last));

    for (unsigned i = 0; i < (winning ? 1 : kWindowChallenges); ++i) {
      const Num<S> leaf = private_number(s, of_each(paths, &MerklePath::leaf));
      enforce_path(s, Tree::of_replica(*circuit.size), paths, leaf, comm_r_last);
      for (const MerklePath*& path : paths) ++path;
    }
  }
};

}  // namespace sealant::filecoin::gadgets
