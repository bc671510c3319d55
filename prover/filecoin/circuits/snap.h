// The circuit of a SnapDeals update. Each partition challenges its own share of the sector.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "prover/filecoin/gadgets/merkle.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin::gadgets {

struct SnapCircuit {
  static constexpr bool kRunsInSimd = false;

  const SectorSize& size;
  const SnapProofs& proofs;
  std::uint32_t partition_number;

  template <class S>
  struct Head {
    std::vector<Bit<S>> high_bit_selectors;
    Num<S> phi;
    Num<S> old_root;
    Num<S> new_root;
    std::vector<Num<S>> apex_leaves;
    std::vector<std::vector<Bit<S>>> positions;  ///< Of each challenge.
  };

  [[nodiscard]] std::size_t units() const { return size.snap_challenges; }

  template <class S>
  Head<S> head(S& s) const {
    const SnapChallenge& first = partition().challenges[0];
    const unsigned share_bits = size.log_snap_partitions;
    Head<S> out;

    const Num<S> selection = public_number(s, {element(snap_selection(size, partition_number))});
    std::vector<Bit<S>> share =
        decompose(s, selection, share_bits + unsigned(size.high_bit_choices.size()));
    out.high_bit_selectors.assign(share.begin() + share_bits, share.end());
    share.resize(share_bits);
    const Num<S> share_number = allocated(s, S::packed(share));

    const Num<S> comm_r_old = public_number(s, {proofs.comm_r_old});
    const Num<S> comm_d_new = public_number(s, {proofs.comm_d_new});
    const Num<S> comm_r_new = public_number(s, {proofs.comm_r_new});
    out.phi = poseidon(s, Poseidon::randomness, comm_d_new, comm_r_old);

    const Num<S> comm_c = private_number(s, {partition().comm_c});
    out.old_root = private_number(s, {first.old_replica.root});
    out.new_root = private_number(s, {first.new_replica.root});
    out.apex_leaves = private_numbers(s, partition().apex_leaves);
    const auto above_share = private_numbers(s, std::span(first.data.siblings).last(share_bits));
    enforce_equal(s, poseidon(s, Poseidon::arity_2, comm_c, out.old_root), comm_r_old);
    enforce_equal(s, poseidon(s, Poseidon::arity_2, comm_c, out.new_root), comm_r_new);

    std::vector<Num<S>> nodes = out.apex_leaves;
    for (std::size_t count = nodes.size() / 2; count > 0; count /= 2) {
      for (std::size_t i = 0; i < count; ++i)
        nodes[i] = data_node(s, nodes[2 * i], nodes[(2 * i) + 1]);
    }
    enforce_private_path<S>(s, {true, share_bits}, share, above_share, nodes[0], comm_d_new);

    out.positions = positions<S>(s, comm_r_new, share_number, share);
    return out;
  }

  /// At a challenged node, the new replica is the old one plus rho times the new data.
  template <class S>
  void unit(S& s, const Head<S>& head, std::size_t index) const {
    const SnapChallenge& challenge = partition().challenges[index];
    const std::span<const Bit<S>> position = head.positions[index];

    const Num<S> rho = poseidon(s, Poseidon::randomness, head.phi, high_bits(s, head, position));
    const Num<S> old_leaf = private_number(s, {challenge.old_replica.leaf});
    const Num<S> data_leaf = private_number(s, {challenge.data.leaf});
    const Num<S> new_leaf = allocated(s, old_leaf + multiply(s, data_leaf, rho));

    const auto enforce = [&](const Tree& tree, const MerklePath& path, const Num<S>& leaf,
                             const Num<S>& root) {
      const auto siblings = private_numbers(s, std::span(path.siblings).first(tree.siblings()));
      enforce_private_path<S>(s, tree, position, siblings, leaf, root);
    };
    enforce(Tree::of_replica(size), challenge.old_replica, old_leaf, head.old_root);
    enforce(Tree::of_replica(size), challenge.new_replica, new_leaf, head.new_root);

    const unsigned below_apex = size.log_nodes - size.log_snap_partitions - size.log_apex_leaves;
    enforce({true, below_apex}, challenge.data, data_leaf,
            pick_by_index(s, head.apex_leaves, position.subspan(below_apex, size.log_apex_leaves)));
  }

 private:
  [[nodiscard]] const SnapPartition& partition() const {
    return proofs.partitions[partition_number];
  }

  /// As snap_challenges() derives them.
  template <class S>
  std::vector<std::vector<Bit<S>>> positions(S& s, const Num<S>& comm_r_new,
                                             const Num<S>& share_number,
                                             const std::vector<Bit<S>>& share) const {
    const SnapDigests digests(size);
    std::vector<std::vector<Bit<S>>> list;
    for (unsigned j = 0; j < digests.count; ++j) {
      const Num<S> number =
          allocated(s, add_multiple(S::constant(element(j)), share_number, element(digests.count)));
      const auto bits = decompose(s, poseidon(s, Poseidon::randomness, comm_r_new, number), 255);
      for (unsigned i = 0; i < digests.challenges_each && list.size() < units(); ++i) {
        const auto drawn =
            std::span(bits).subspan(i * digests.challenge_bits, digests.challenge_bits);
        auto& position = list.emplace_back(drawn.begin(), drawn.end());
        position.insert(position.end(), share.begin(), share.end());
      }
    }
    return list;
  }

  /// As many of the position's high bits as the public input selects.
  template <class S>
  Num<S> high_bits(S& s, const Head<S>& head, std::span<const Bit<S>> position) const {
    const Num<S> zero = S::constant(kZero);
    Num<S> sum = zero;
    for (std::size_t i = 0; i < size.high_bit_choices.size(); ++i) {
      const Num<S> high = allocated(s, S::packed(position.last(size.high_bit_choices[i])));
      const Num<S> kept = s.alloc(S::choose(head.high_bit_selectors[i], high, zero));
      s.enforce(high, head.high_bit_selectors[i], kept);
      sum = sum + kept;
    }
    return allocated(s, sum);
  }
};

}  // namespace sealant::filecoin::gadgets
