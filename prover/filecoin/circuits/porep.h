// The circuit of a proof of replication, whether interactive, synthetic or non-interactive.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "prover/filecoin/gadgets/merkle.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin::gadgets {

struct PorepCircuit {
  static constexpr bool kRunsInSimd = false;

  const SectorSize& size;
  const PorepProofs& proofs;
  const std::vector<PorepChallenge>& challenges;

  template <class S>
  struct Head {
    ShaBytes<S> replica_id;
    Num<S> comm_d;
    Num<S> comm_r_last;
    Num<S> comm_c;
  };

  [[nodiscard]] std::size_t units() const { return challenges.size(); }

  template <class S>
  Head<S> head(S& s) const {
    Head<S> out;
    out.replica_id = to_bytes(s, public_number(s, {proofs.replica_id}));
    out.comm_d = public_number(s, {proofs.comm_d});
    const Num<S> comm_r = public_number(s, {proofs.comm_r});
    out.comm_r_last = private_number(s, {challenges[0].replica.root});
    out.comm_c = private_number(s, {challenges[0].column.path.root});
    enforce_equal(s, comm_r, poseidon(s, Poseidon::arity_2, out.comm_c, out.comm_r_last));
    return out;
  }

  /// A challenged node has the labels that its parents give, and the replica holds the last of them
  /// plus the node's data.
  ///
  /// A partition has too few units to share evenly among the cores, so each is cut into parts. What
  /// a part hands on starts with its value from the proofs, for a system that leaves the part out.
  template <class S>
  void unit(S& s, const Head<S>& head, std::size_t index) const {
    const PorepChallenge& challenge = challenges[index];
    const Tree tree = Tree::of_replica(size);
    const auto enforce_column = [&](const std::vector<Num<S>>& labels, const MerklePath& path) {
      const Num<S> leaf = poseidon<S>(s, poseidon_of_arity(labels.size()), labels);
      enforce_path(s, tree, {&path}, leaf, head.comm_c);
    };
    const auto labels_of = [](const ColumnProof& column) {
      std::vector<Num<S>> labels;
      labels.reserve(column.labels.size());
      for (const Fr& label : column.labels) labels.push_back(S::number({label}));
      return labels;
    };

    Num<S> data = S::number({challenge.data.leaf});
    if (s.begins_part()) {
      data = s.alloc(data);
      enforce_path(s, Tree::of_data(size), {&challenge.data}, data, head.comm_d);
    }

    std::array<std::vector<Num<S>>, kParents> parents;
    for (std::size_t i = 0; i < kParents; ++i) {
      parents[i] = labels_of(challenge.parents[i]);
      if (!s.begins_part()) continue;
      for (Num<S>& label : parents[i]) label = s.alloc(label);
      enforce_column(parents[i], challenge.parents[i].path);
    }

    const std::uint64_t position = challenge.data.position;
    std::array node = {Word<S>{static_cast<std::uint32_t>(position), kWholeWord},
                       Word<S>{static_cast<std::uint32_t>(position >> kWordBits), kWholeWord}};
    if (s.begins_part()) {
      for (Word<S>& word : node) word = private_word(s, word.value);
      publish(s, packed_words<S>(node));
    }

    std::vector<Num<S>> labels = labels_of(challenge.column);
    for (std::uint32_t layer = 1; layer <= size.layers; ++layer) {
      if (!s.begins_part()) continue;
      std::vector<ShaBytes<S>> message = {head.replica_id, {Word<S>{layer}, node[1], node[0]}};
      const std::size_t count = parents_in_layer(layer);
      for (std::size_t i = 0; i < kLabelInputs; ++i) {
        message.push_back(i < count ? to_bytes(s, parents[i][parent_layer(layer, i) - 1])
                                    : message[message.size() - count]);
      }
      labels[layer - 1] = sha256<S>(s, message);
    }

    if (!s.begins_part()) return;
    enforce_path(s, tree, {&challenge.replica}, allocated(s, labels.back() + data),
                 head.comm_r_last);
    enforce_column(labels, challenge.column.path);
  }
};

}  // namespace sealant::filecoin::gadgets
