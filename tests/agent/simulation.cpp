#include "tests/agent/simulation.h"

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "agent/policy/cache_plan.h"
#include "agent/policy/dispatcher.h"
#include "agent/policy/pool_ledger.h"

namespace sealant::agent {
namespace {

using enum Priority;

constexpr Nanoseconds kMinute = 60 * kSecond;
constexpr Nanoseconds kDay = 1440 * kMinute;
constexpr std::uint64_t kSegmentBytes = 64 * kMiB;
constexpr std::uint32_t kSegments = 252;
constexpr std::uint64_t kDiskBytesPerSecond = 2 * kGiB;

/// The circuits of a 32 GiB sector. Times are those of the fastest card.
struct Circuit {
  Priority priority;
  std::uint64_t srs_bytes;
  std::uint32_t partitions;
  std::uint32_t segments;
  Nanoseconds write_time;
  Nanoseconds prove_time;
  Nanoseconds deadline;
};
enum Kind : std::uint8_t { porep, snap, window, winning };
constexpr std::array<Circuit, 4> kCircuits = {{
    {bulk, 44 * kGiB, 10, 8, 300 * kMillisecond, 2 * kSecond, kNever},
    {bulk, 33 * kGiB, 16, 6, 300 * kMillisecond, 2 * kSecond, kNever},
    {window_post, 57 * kGiB, 3, 248, 4 * kSecond, 12 * kSecond, 30 * kMinute},
    {winning_post, 184 * kMiB, 1, 1, 20 * kMillisecond, 100 * kMillisecond, 25 * kSecond},
}};
constexpr std::array<std::uint64_t, 4> kSlowness = {1, 2, 2, 4};
constexpr std::uint32_t kSmallCard = 3;
/// Between two checkpoints.
constexpr Nanoseconds kStep = 500 * kMillisecond;

class Node {
 public:
  Node(std::uint64_t seed, std::uint64_t budget) : random_(seed), budget_(budget) {
    for (std::uint32_t card = 0; card < kSlowness.size(); ++card) {
      for (const bool urgent : {true, false}) dispatcher_.add_lane(card, urgent);
    }
    for (const Kind kind : {porep, snap, window, winning}) {
      cache_[kind].bytes = kCircuits[kind].srs_bytes;
      cache_[kind].kept = kind == winning;
    }
  }

  DayReport run() {
    for (const char* client : {"sealer 1", "sealer 2"}) keep_open(client, porep, 2);
    keep_open("snap", snap, 2);
    keep_open("greedy", porep, 20);
    for (Nanoseconds at = 0; at < kDay; at += 30 * kSecond) {
      if (random_() % 5 == 0)
        after(at + (random_() % kSecond), [this] { open("winning", winning); });
      if (at % (30 * kMinute) == 0) after(at + kMinute, [this] { open("window", window); });
      if (random_() % 100 == 0) after(at, [this] { open("staller", porep); });
    }
    while (!events_.empty() && now_ < kDay + (120 * kMinute)) {
      auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
      if (std::exchange(changed_, false)) advance();
    }
    report_.jobs_left = jobs_.size();
    report_.segments_not_free = ledger_.existing() - ledger_.count(PoolLedger::State::free);
    return report_;
  }

 private:
  struct Job {
    std::string client;
    Kind kind;
    Rank rank;
    Nanoseconds opened;
    std::function<void()> then;
    std::uint32_t written = 0;
    std::uint32_t proved = 0;
  };
  struct Lease {
    JobId job;
    std::vector<SegmentIndex> segments;
    bool last = false;
  };
  struct Lane {
    std::vector<Dispatcher::Assignment> in_hand;  ///< The one at work, and one taken ahead.
    std::vector<LeaseId> held_back;
    Nanoseconds work_left = 0;
    std::optional<Kind> resident;
  };

  void after(Nanoseconds delay, std::function<void()> action) {
    events_.emplace(now_ + delay, std::move(action));
  }

  void keep_open(const std::string& client, Kind kind, int count) {
    for (int i = 0; i < count && now_ < kDay; ++i) {
      open(client, kind, [=, this] { keep_open(client, kind, 1); });
    }
  }

  void open(const std::string& client, Kind kind, std::function<void()> then = {}) {
    const Circuit& circuit = kCircuits[kind];
    const Rank rank = turns_.open(++last_id_, client, circuit.priority, circuit.partitions);
    jobs_[rank.job] = {client, kind, rank, now_, std::move(then)};
    demand_[kind].insert(rank);
    request(jobs_[rank.job]);
  }

  void request(const Job& job) {
    leases_[++last_id_] = {job.rank.job};
    ledger_.request({last_id_, job.rank, job.kind, kCircuits[job.kind].segments});
    changed_ = true;
  }

  void close(const Job& job) {
    turns_.close(job.rank, job.client);
    demand_[job.kind].erase(job.rank);
    const std::function<void()> then = job.then;
    jobs_.erase(JobId{job.rank.job});
    if (then) then();
  }

  void retire(LeaseId id, Kind kind) {
    for (const SegmentIndex index : leases_.at(id).segments) ledger_.returned(index, false);
    leases_.erase(id);
    --cache_[kind].leases;
    cache_[kind].last_used = now_;
    changed_ = true;
  }

  void change_later(CacheEntry& entry, SrsState now, Nanoseconds delay, SrsState later) {
    entry.state = now;
    after(delay, [this, &entry, later] {
      entry.state = later;
      changed_ = true;
    });
  }

  void advance() {
    for (std::size_t kind = 0; kind < cache_.size(); ++kind) {
      cache_[kind].demand.reset();
      if (!demand_[kind].empty()) cache_[kind].demand = *demand_[kind].begin();
    }
    ledger_.retire_spares(now_);
    const std::uint64_t pool = std::max(ledger_.existing(), kSegments) * kSegmentBytes;
    const std::vector<CacheStep> steps = plan_cache(cache_, budget_ - pool, 256 * kMiB);
    std::uint64_t srs_bytes = 0;
    for (std::size_t kind = 0; kind < cache_.size(); ++kind) {
      CacheEntry& entry = cache_[kind];
      if (steps[kind] == CacheStep::load) {
        entry.load_class = entry.demand->priority;
        change_later(entry, SrsState::loading,
                     entry.bytes / kMiB * kSecond / (kDiskBytesPerSecond / kMiB), SrsState::loaded);
      } else if (steps[kind] == CacheStep::evict) {
        ++report_.evictions;
        change_later(entry, SrsState::unloading, 2 * kSecond, SrsState::absent);
      }
      if (entry.state != SrsState::absent) srs_bytes += entry.bytes;
    }

    const auto usable = [&](SrsId kind) {
      return cache_[kind].state == SrsState::loaded && steps[kind] == CacheStep::none;
    };
    for (auto& grant : ledger_.grant(now_, (budget_ - pool - srs_bytes) / kSegmentBytes, usable)) {
      write(grant.lease, std::move(grant.segments));
    }
    report_.peak_host_bytes =
        std::max(report_.peak_host_bytes, srs_bytes + (ledger_.existing() * kSegmentBytes));
    for (LaneIndex lane = 0; lane < lanes_.size(); ++lane) {
      if (dispatcher_.running(lane)) continue;
      if (const auto first = dispatcher_.begin(lane)) {
        lanes_[lane].in_hand = {*first};
        begin_partition(lane);
        after(0, [=, this] { step(lane); });
      }
    }
  }

  void write(LeaseId id, std::vector<SegmentIndex> segments) {
    Lease& lease = leases_.at(id);
    lease.segments = std::move(segments);
    Job& job = jobs_.at(lease.job);
    ++cache_[job.kind].leases;
    if (job.client == "staller") {
      ++report_.stalls;
      after(20 * kSecond, [this] { changed_ = true; });  // As the agent's tick does.
      after(10 * kMinute, [this, id, &job] {
        retire(id, job.kind);
        close(job);
      });
      return;
    }
    after(kCircuits[job.kind].write_time, [this, id, &lease, &job] {
      for (const SegmentIndex index : lease.segments) ledger_.submitted(index);
      lease.last = ++job.written == kCircuits[job.kind].partitions;
      offer(id);
      if (!lease.last) request(job);
    });
  }

  void offer(LeaseId id) {
    const Lease& lease = leases_.at(id);
    const Job& job = jobs_.at(lease.job);
    LaneSet lanes = 0;
    for (std::uint32_t card = 0; card < kSlowness.size(); ++card) {
      if (job.kind == window && card == kSmallCard) continue;
      lanes |= only((2 * card) + (job.kind == winning ? 0 : 1));
    }
    dispatcher_.offer({id, job.rank, job.kind, lanes, kCircuits[job.kind].segments, lease.last});
    changed_ = true;
  }

  void begin_partition(LaneIndex index) {
    Lane& lane = lanes_[index];
    const Kind kind = jobs_.at(leases_.at(lane.in_hand.front().lease).job).kind;
    lane.work_left = kCircuits[kind].prove_time * kSlowness[index / 2];
    if (std::exchange(lane.resident, kind) != kind && kind != winning)
      lane.work_left += 2 * kSecond;
  }

  /// One checkpoint of a back end that uploads ahead and holds results back.
  void step(LaneIndex index) {
    Lane& lane = lanes_[index];
    const Dispatcher::Advice advice = dispatcher_.advise(index);
    if (advice == Dispatcher::Advice::yield) {
      ++report_.yields;
      lane.in_hand.clear();
    } else if (advice == Dispatcher::Advice::go_on) {
      if (lane.in_hand.size() == 1) {
        if (const auto next = dispatcher_.next(index)) lane.in_hand.push_back(*next);
      }
      if (lane.work_left == 0) finish_partition(index);
    }
    if (lane.in_hand.empty()) {
      report_batch(index);
      for (const LeaseId dropped : dispatcher_.end(index)) offer(dropped);
      changed_ = true;
      return;
    }
    const bool paused = advice == Dispatcher::Advice::pause;
    const Nanoseconds length = paused ? 50 * kMillisecond : std::min(lane.work_left, kStep);
    if (!paused) lane.work_left -= length;
    after(length, [=, this] { step(index); });
  }

  void finish_partition(LaneIndex index) {
    Lane& lane = lanes_[index];
    const Dispatcher::Assignment done = lane.in_hand.front();
    lane.in_hand.erase(lane.in_hand.begin());
    lane.held_back.push_back(done.lease);
    if (done.ends_batch || lane.held_back.size() == 16) report_batch(index);
    if (!lane.in_hand.empty()) begin_partition(index);
  }

  void report_batch(LaneIndex index) {
    for (const LeaseId id : std::exchange(lanes_[index].held_back, {})) {
      Job& job = jobs_.at(leases_.at(id).job);
      dispatcher_.reported(index, id);
      retire(id, job.kind);
      turns_.served(
          job.rank, ++job.proved,
          std::array{&demand_[porep], &demand_[snap], &demand_[window], &demand_[winning]});
      ++report_.partitions_by_card[index / 2];
      DayReport::Tally& tally = report_.clients[job.client];
      ++tally.partitions;
      if (job.proved < kCircuits[job.kind].partitions) continue;
      ++tally.jobs;
      tally.longest_job = std::max(tally.longest_job, now_ - job.opened);
      if (now_ - job.opened > kCircuits[job.kind].deadline) ++report_.missed_deadlines;
      close(job);
    }
  }

  std::mt19937_64 random_;
  std::uint64_t budget_;
  Nanoseconds now_ = 0;
  std::multimap<Nanoseconds, std::function<void()>> events_;
  bool changed_ = true;
  std::uint64_t last_id_ = 0;

  Turns turns_;
  PoolLedger ledger_{kSegments, 2, 20 * kSecond};
  Dispatcher dispatcher_{(kSegments - 2) / (2 * kSlowness.size())};
  std::array<CacheEntry, kCircuits.size()> cache_;
  std::array<std::set<Rank>, kCircuits.size()> demand_;
  std::array<Lane, 2 * kSlowness.size()> lanes_;
  std::map<JobId, Job> jobs_;
  std::map<LeaseId, Lease> leases_;
  DayReport report_;
};

}  // namespace

DayReport simulate_day(std::uint64_t seed, std::uint64_t host_budget_bytes) {
  return Node(seed, host_budget_bytes).run();
}

}  // namespace sealant::agent
