#include "agent/policy/turns.h"

#include <algorithm>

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

Priority infer_priority(std::string_view file_name, std::uint32_t inputs, std::uint32_t domain) {
  // How the hash in the name starts, for sectors of 2 KiB, 8 MiB, 512 MiB, 32 GiB and 64 GiB.
  constexpr std::array kWinningHashes = {"-3ea05428", "-50c7368d", "-7d739b8c", "-559e581f",
                                         "-b6209862"};
  constexpr std::uint32_t kWinningInputs = 133;
  constexpr std::uint32_t kWinningDomain = 1U << 19;

  const auto has = [&](std::string_view part) {
    return file_name.find(part) != std::string_view::npos;
  };
  if (has("stacked-proof-of-replication") || has("empty-sector-update")) return Priority::bulk;
  if (inputs == kWinningInputs && domain <= kWinningDomain) return Priority::winning_post;
  if (!has("proof-of-spacetime-fallback")) return Priority::bulk;
  return std::ranges::any_of(kWinningHashes, has) ? Priority::winning_post : Priority::window_post;
}

}  // namespace sealant::agent
