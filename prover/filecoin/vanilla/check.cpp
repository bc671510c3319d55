#include "prover/filecoin/vanilla/check.h"

#include <algorithm>
#include <format>
#include <functional>
#include <string>

#include "io/base/error.h"
#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/stop.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/parallel.h"

namespace sealant::filecoin {
namespace {

/// What does not hold. Empty if all does.
using Fault = std::string;

constexpr std::string_view kRemedy =
    "Make the vanilla proofs again. If they fail the same way, the sector's files are damaged, or "
    "the public values are another proof's.";

/// `reached` is the root that the path's leaf and siblings lead to.
Fault path_fault(const MerklePath& path, const Fr& reached, std::uint64_t node, const Fr& root,
                 std::string_view root_name) {
  if (path.position != node) return std::format("is for node {}, not {}", path.position, node);
  if (reached != root || path.root != root) return std::format("does not lead to {}", root_name);
  return {};
}

/// Runs `fault_of` on all cores, and throws for the first challenge that has a fault.
void check_challenges(std::size_t partitions, std::size_t challenges, const std::stop_token& stop,
                      const std::function<Fault(std::size_t, std::size_t)>& fault_of) {
  std::vector<Fault> faults(partitions * challenges);
  prover::parallel_for(faults.size(), [&](std::size_t i) {
    throw_if_stopped(stop);
    faults[i] = fault_of(i / challenges, i % challenges);
  });
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (faults[i].empty()) continue;
    throw Error(Code::vanilla_invalid,
                std::format("In partition {}, challenge {}, {}. {}", i / challenges, i % challenges,
                            faults[i], kRemedy));
  }
}

struct PorepCheck {
  const ProofType& type;
  const PorepProofs& proofs;
  const SectorSize& size = *type.circuit.size;
  const Fr& comm_c = proofs.partitions[0][0].column.path.root;
  const Fr& comm_r_last = proofs.partitions[0][0].replica.root;

  [[nodiscard]] Fault paths(const PorepChallenge& challenge, std::uint64_t node,
                            std::span<const std::uint64_t> parents) const {
    const Fr data_root = roots_reached(Tree::of_data(size), std::array{&challenge.data})[0];
    Fault fault = path_fault(challenge.data, data_root, node, proofs.comm_d, "comm_d");
    if (!fault.empty()) return "the data's path " + fault;

    // The parents' columns, the node's own, and the replica.
    std::vector<const MerklePath*> list;
    std::vector<Fr> labels;
    for (std::size_t i = 0; i <= kParents; ++i) {
      const ColumnProof& column = i < kParents ? challenge.parents[i] : challenge.column;
      list.push_back(&column.path);
      labels.insert(labels.end(), column.labels.begin(), column.labels.end());
    }
    list.push_back(&challenge.replica);
    const std::vector<Fr> roots = roots_reached(Tree::of_replica(size), list);
    const std::vector<Fr> leaves = poseidon_each(poseidon_of_arity(size.layers), labels);
    for (std::size_t i = 0; i <= kParents; ++i) {
      const std::string column = i < kDrgParents ? std::format("DRG parent {}'s column", i)
                                 : i < kParents
                                     ? std::format("expander parent {}'s column", i - kDrgParents)
                                     : "the node's column";
      fault = path_fault(*list[i], roots[i], i < kParents ? parents[i] : node, comm_c, "comm_c");
      if (!fault.empty()) return std::format("the path of {} {}", column, fault);
      if (leaves[i] != list[i]->leaf) return std::format("{} does not hash to its leaf", column);
    }
    fault = path_fault(challenge.replica, roots.back(), node, comm_r_last, "comm_r_last");
    return fault.empty() ? fault : "the replica's path " + fault;
  }

  [[nodiscard]] Fault labels(const PorepChallenge& challenge, std::uint64_t node) const {
    LabelProof expected;
    for (std::uint32_t layer = 1; layer <= size.layers; ++layer) {
      expected = label_proof(challenge, layer);
      if (label_of(proofs.replica_id, layer, node, expected.parents) !=
          challenge.column.labels[layer - 1]) {
        return std::format("the label of layer {} does not follow from its parents", layer);
      }
      if (challenge.labelings[layer - 1] != expected) {
        return std::format("the labeling proof of layer {} differs from the columns", layer);
      }
    }
    if (challenge.encoding != expected) return "the encoding proof differs from the columns";
    if (challenge.replica.leaf != challenge.column.labels.back() + challenge.data.leaf) {
      return "the replica's leaf is not the last label plus the data";
    }
    return {};
  }
};

PublicInputs check(const ProofType& type, const Statement& statement, const PorepProofs& proofs,
                   const std::stop_token& stop, ChallengeRule rule, Scope scope) {
  if (statement.prover_id && statement.sector &&
      replica_id_of(type, *statement.prover_id, *statement.sector, proofs.ticket, proofs.comm_d) !=
          proofs.replica_id) {
    throw Error(Code::vanilla_invalid,
                "The replica id does not follow from this miner and sector with the file's ticket "
                "and comm_d, so the chain would refuse the proof. Check the miner and the sector "
                "number, and that this commit phase 1 is theirs.");
  }
  const PorepCheck checker{type, proofs};
  if (comm_r_of(checker.comm_c, checker.comm_r_last) != proofs.comm_r) {
    throw Error(Code::vanilla_invalid,
                std::format("In partition 0, challenge 0, the roots of the column's and the "
                            "replica's paths do not hash to comm_r. {}",
                            kRemedy));
  }

  // Each challenge's node for its data, the parents, and the node for its bits, replica and column.
  constexpr std::size_t kHeadInputs = 4;
  constexpr std::size_t kChallengeInputs = kParents + 4;
  const std::size_t each = type.circuit.size->porep_challenges;
  std::vector<Fr> head = {kOne, proofs.replica_id, proofs.comm_d, proofs.comm_r};
  head.resize(kHeadInputs + (each * kChallengeInputs));
  PublicInputs inputs(proofs.partitions.size(), head);

  const std::vector<std::uint64_t> nodes = rule(type, proofs);
  check_challenges(inputs.size(), each, stop, [&](std::size_t partition, std::size_t index) {
    const std::uint64_t node = nodes[(partition * each) + index];
    const auto parents = parents_of(type, node);
    Fr* out = &inputs[partition][kHeadInputs + (index * kChallengeInputs)];
    std::fill_n(out, kChallengeInputs, element(node));
    std::ranges::transform(parents, out + 1, element);
    if (scope == Scope::start && partition != 0) return Fault();

    const PorepChallenge& challenge = proofs.partitions[partition][index];
    const Fault fault = checker.paths(challenge, node, parents);
    return fault.empty() ? checker.labels(challenge, node) : fault;
  });
  return inputs;
}

/// What a SnapDeals partition holds once for all its challenges.
Fault share_fault(const SectorSize& size, const SnapProofs& proofs, std::size_t number) {
  const SnapPartition& partition = proofs.partitions[number];
  const SnapChallenge& first = partition.challenges[0];
  if (!partition.unreadable.empty()) return partition.unreadable;
  if (comm_r_of(partition.comm_c, first.old_replica.root) != proofs.comm_r_old) {
    return "comm_c and the old replica's root do not hash to comm_r_old";
  }
  if (comm_r_of(partition.comm_c, first.new_replica.root) != proofs.comm_r_new) {
    return "comm_c and the new replica's root do not hash to comm_r_new";
  }
  const Tree above{true, size.log_snap_partitions};
  std::vector<Fr> nodes = partition.apex_leaves;
  while (nodes.size() > 1) nodes = above.hash_each({.bits = 1}, nodes);
  const auto siblings = std::span(first.data.siblings).last(above.siblings());
  const MerklePath path{nodes[0], {}, number, {siblings.begin(), siblings.end()}};
  if (roots_reached(above, std::array{&path})[0] != proofs.comm_d_new) {
    return "the apex leaves do not lead to comm_d_new along the data's path";
  }
  return {};
}

PublicInputs check(const ProofType& type, const SnapProofs& proofs, const std::stop_token& stop,
                   Scope scope) {
  const SectorSize& size = *type.circuit.size;
  PublicInputs inputs;
  std::vector<std::vector<std::uint64_t>> nodes;
  for (std::uint32_t k = 0; k < proofs.partitions.size(); ++k) {
    inputs.push_back({kOne, element(snap_selection(size, k)), proofs.comm_r_old, proofs.comm_d_new,
                      proofs.comm_r_new});
    if (scope == Scope::all || k == 0) nodes.push_back(snap_challenges(size, proofs.comm_r_new, k));
  }
  check_challenges(nodes.size(), size.snap_challenges, stop, [&](std::size_t k, std::size_t index) {
    Fault fault = index == 0 ? share_fault(size, proofs, k) : Fault();
    if (!fault.empty()) return fault;
    const SnapChallenge& first = proofs.partitions[k].challenges[0];
    const auto& [old_replica, data, new_replica] = proofs.partitions[k].challenges[index];
    const std::uint64_t node = nodes[k][index];
    const auto roots =
        roots_reached(Tree::of_replica(size), std::array{&old_replica, &new_replica});
    fault = path_fault(old_replica, roots[0], node, first.old_replica.root, "comm_r_old");
    if (!fault.empty()) return "the old replica's path " + fault;
    fault = path_fault(new_replica, roots[1], node, first.new_replica.root, "comm_r_new");
    if (!fault.empty()) return "the new replica's path " + fault;
    const Fr data_root = roots_reached(Tree::of_data(size), std::array{&data})[0];
    fault = path_fault(data, data_root, node, proofs.comm_d_new, "comm_d_new");
    if (!fault.empty()) return "the data's path " + fault;
    if (new_replica.leaf != old_replica.leaf + (data.leaf * snap_rho(size, proofs, node))) {
      fault = "the new replica's leaf does not encode the data";
    }
    return fault;
  });
  return inputs;
}

Fault sector_fault(const SectorProof& proof, std::span<const std::uint64_t> nodes,
                   std::span<const Fr> roots) {
  if (!proof.unreadable.empty()) return proof.unreadable;
  if (comm_r_of(proof.comm_c, proof.comm_r_last) != proof.comm_r) {
    return "comm_c and comm_r_last do not hash to comm_r";
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Fault fault =
        path_fault(proof.paths[i], roots[i], nodes[i], proof.comm_r_last, "comm_r_last");
    if (!fault.empty()) return std::format("the path of challenge {} {}", i, fault);
  }
  return {};
}

void throw_for_faulty_sectors(const PostProofs& proofs, std::span<const Fault> faults) {
  constexpr std::size_t kMostNamed = 20;
  std::vector<std::uint64_t> faulty;
  std::string text;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (faults[i].empty()) continue;
    faulty.push_back(proofs.sectors[i].sector);
    if (faulty.size() == 1) {
      text = std::format("In sector {}, {}", faulty.back(), faults[i]);
    } else if (faulty.size() <= kMostNamed) {
      text += std::format("{} {}", faulty.size() == 2 ? ". Also faulty:" : ",", faulty.back());
    }
  }
  if (faulty.empty()) return;
  if (faulty.size() > kMostNamed) text += std::format(" and {} more", faulty.size() - kMostNamed);
  throw Error(Code::vanilla_invalid, std::format("{}. {}", text, kRemedy), std::move(faulty));
}

/// The chain's verifier changes a PoSt's statement before it derives the inputs. No sector is to
/// blame for that, so none is named faulty: Lotus would give up its power.
void require_as_the_chain_reads(const Bytes32& randomness, const PostProofs& proofs) {
  if (randomness.back() >> 6 != 0) {
    throw Error(Code::vanilla_invalid,
                std::format("The randomness ends in the byte {:02x}. The chain clears that byte's "
                            "top two bits, so it would refuse the proof. Clear them, and make the "
                            "vanilla proofs again.",
                            randomness.back()));
  }
  const auto before =
      std::ranges::adjacent_find(proofs.sectors, std::greater_equal(), &SectorProof::sector);
  if (before == proofs.sectors.end()) return;
  const std::uint64_t next = std::next(before)->sector;
  const bool is_repeat = std::ranges::count(proofs.sectors, next, &SectorProof::sector) > 1;
  throw Error(Code::vanilla_invalid,
              std::format("Sector {} {}. The chain takes each sector once, in rising order, so it "
                          "would refuse the proof. Give the vanilla proofs in that way.",
                          next,
                          is_repeat ? "is there more than once"
                                    : std::format("comes after sector {}", before->sector)));
}

PublicInputs check(const ProofType& type, const Statement& statement, const PostProofs& proofs,
                   const std::stop_token& stop, Scope scope) {
  require_as_the_chain_reads(*statement.randomness, proofs);
  const SectorSize& size = *type.circuit.size;
  const std::size_t count = proofs.sectors.size();
  const std::size_t paths_each = paths_of_sector(type.circuit.kind);
  std::vector<Fault> faults(count);
  std::vector<std::vector<Fr>> sector_inputs(count);
  // The paths of four sectors fill whole SIMD vectors.
  prover::parallel_ranges(count, 4, [&](std::size_t begin, std::size_t end) {
    throw_if_stopped(stop);
    std::vector<const MerklePath*> paths;
    for (std::size_t i = begin; i < end; ++i) {
      for (const MerklePath& path : proofs.sectors[i].paths) paths.push_back(&path);
    }
    std::vector<Fr> roots;
    if (scope == Scope::all) {
      roots = roots_reached(Tree::of_replica(size), paths);
    } else {
      for (const MerklePath* path : paths) roots.push_back(path->root);
    }
    for (std::size_t i = begin; i < end; ++i) {
      const SectorProof& proof = proofs.sectors[i];
      const std::uint64_t place =
          (std::uint64_t{statement.first_partition} * size.window_sectors) + i;
      const auto nodes = post_challenges(type, *statement.randomness, proof.sector, place);
      faults[i] = sector_fault(proof, nodes, std::span(roots).subspan((i - begin) * paths_each));
      for (std::size_t k = 0; k < paths_each; ++k) {
        if (k == 0 || type.circuit.kind == Kind::winning) sector_inputs[i].push_back(proof.comm_r);
        sector_inputs[i].push_back(element(nodes[k]));
      }
    }
  });
  // The error names all faulty sectors.
  if (scope == Scope::start && !std::ranges::all_of(faults, &Fault::empty)) {
    return check(type, statement, proofs, stop, Scope::all);
  }
  throw_for_faulty_sectors(proofs, faults);

  const std::size_t places = type.circuit.kind == Kind::winning ? 1 : size.window_sectors;
  PublicInputs inputs(type.partitions(count), {kOne});
  for (std::size_t place = 0; place < inputs.size() * places; ++place) {
    const std::vector<Fr>& more = sector_inputs[std::min(place, count - 1)];
    inputs[place / places].insert(inputs[place / places].end(), more.begin(), more.end());
  }
  return inputs;
}

}  // namespace

PublicInputs check(const ProofType& type, const Statement& statement, const VanillaProofs& proofs,
                   const std::stop_token& stop, ChallengeRule rule, Scope scope) {
  if (const auto* porep = std::get_if<PorepProofs>(&proofs))
    return check(type, statement, *porep, stop, rule, scope);
  if (const auto* snap = std::get_if<SnapProofs>(&proofs)) return check(type, *snap, stop, scope);
  return check(type, statement, std::get<PostProofs>(proofs), stop, scope);
}

}  // namespace sealant::filecoin
