#include "agent/policy/turns.h"

#include <algorithm>
#include <bit>

#include "prover/filecoin/facts.h"

namespace sealant::agent {

Rank Turns::open(JobId job, const std::string& client, Priority priority, std::uint32_t partitions,
                 Nanoseconds deadline) {
  Class& queue = class_of(priority);
  Client& owner = queue.clients[client];
  Rank rank{priority, deadline, std::max(queue.turn, owner.next_turn), job};
  owner.next_turn = rank.turn + partitions;
  ++owner.jobs;

  if (deadline != kNever && queue.jobs_without_deadline > 0) {
    if (queue.overtaken < kOvertakingCredit) {
      queue.overtaken += partitions;
    } else {
      rank.deadline = kNever;
    }
  }
  if (rank.deadline == kNever) ++queue.jobs_without_deadline;
  return rank;
}

void Turns::served(const Rank& rank, std::uint32_t count,
                   std::span<const std::set<Rank>* const> waiting) {
  if (rank.deadline != kNever) return;
  Class& queue = class_of(rank.priority);
  const bool out_of_turn = std::ranges::any_of(waiting, [&](const std::set<Rank>* jobs) {
    const auto first = jobs->lower_bound(Rank{rank.priority});
    return first != jobs->end() && *first < rank;
  });
  if (!out_of_turn) queue.turn = std::max(queue.turn, rank.turn + count);
  if (queue.overtaken > 0) --queue.overtaken;
}

void Turns::close(const Rank& rank, const std::string& client) {
  Class& queue = class_of(rank.priority);
  if (--queue.clients.at(client).jobs == 0) queue.clients.erase(client);
  if (rank.deadline == kNever && --queue.jobs_without_deadline == 0) queue.overtaken = 0;
}

Priority priority_of(filecoin::Kind kind) {
  if (kind == filecoin::Kind::winning) return Priority::winning_post;
  return kind == filecoin::Kind::window ? Priority::window_post : Priority::bulk;
}

Priority infer_priority(std::string_view file_name, std::uint32_t inputs, std::uint32_t domain) {
  using namespace filecoin;
  if (const auto circuit = find_circuit(file_name)) return priority_of(circuit->kind);

  // A renamed file may still show its family, and the start of the hash that ends its name.
  const auto resembles = [&](Kind kind, bool by_hash) {
    return std::ranges::any_of(kSectorSizes, [&](const SectorSize& size) {
      const std::string published = Circuit{kind, &size}.file_name();
      const std::size_t family = published.find('-') + 1;
      const std::string part = by_hash
                                   ? published.substr(published.rfind('-'), 9)
                                   : published.substr(family, published.find("-merkle") - family);
      return file_name.find(part) != std::string_view::npos;
    });
  };
  if (resembles(Kind::porep, false) || resembles(Kind::snap, false)) return Priority::bulk;
  constexpr CircuitCounts kWinning = counts_at_32gib(Kind::winning);
  if (inputs == kWinning.inputs && domain <= std::bit_ceil(kWinning.rows)) {
    return Priority::winning_post;
  }
  if (!resembles(Kind::window, false)) return Priority::bulk;
  return resembles(Kind::winning, true) ? Priority::winning_post : Priority::window_post;
}

}  // namespace sealant::agent
