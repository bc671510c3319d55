#include "agent/devices/workers.h"

#include <algorithm>

#include "agent/devices/self_test.h"
#include "agent/system/log.h"
#include "io/base/text.h"

namespace sealant::agent {
namespace {

LaneIndex urgent_lane(std::size_t worker) { return static_cast<LaneIndex>(2 * worker); }
LaneIndex main_lane(std::size_t worker) { return urgent_lane(worker) + 1; }
LaneSet both_lanes(std::size_t worker) {
  return only(urgent_lane(worker)) | only(main_lane(worker));
}

/// Together, the batches hold back at most half of what bulk work may lease.
std::uint32_t batch_segments(const HostPlan& host, std::size_t workers) {
  return (host.segments - host.reserved_segments) / static_cast<std::uint32_t>(2 * workers);
}

}  // namespace

Workers::Workers(Context& context, const std::vector<WorkerPlan>& plans)
    : context_(context),
      slots_(2 * plans.size()),
      queue_(batch_segments(context.host, plans.size())) {
  std::optional<SelfTest> self_test;  // It pins memory, which must wait for a card to be open.
  MaybeError last_failure;
  for (const WorkerPlan& plan : plans) {
    const std::size_t index = workers_.size();
    workers_.push_back({plan});
    if (!plan.note.empty()) log::warn("{}", plan.note);
    queue_.busy.emplace_back();
    for (const bool urgent : {true, false}) {
      queue_.dispatcher.add_lane(plan.card, urgent);
      queue_.lanes.push_back({index, urgent ? kNever : context.config.gpu_idle_time});
    }
    const MaybeError failure = attempt([&] {
      open(index);
      if (!self_test) self_test.emplace(*context.platform);
      self_test->run(*slots_[urgent_lane(index)].backend);
      self_test->run(*slots_[main_lane(index)].backend);
    });
    if (failure) {
      last_failure = Error(failure->code(), text("{}: {}", plan.id, failure->what()));
      context.note_problem("a device is out of use", *last_failure);
      continue;
    }
    workers_.back().opened = workers_.back().in_use = true;
    const std::uint64_t budget = slots_[main_lane(index)].backend->memory().budget_bytes;
    const std::uint64_t urgent = slots_[urgent_lane(index)].backend->memory().budget_bytes;
    log::info("device {} ({}) passed its self-test{}", plan.id, plan.device.name,
              budget == 0 ? ""
                          : text("; it may use {}, and keeps {} for WinningPoSt",
                                 format_bytes(budget), format_bytes(urgent)));
  }
  if (std::ranges::none_of(workers_, &Worker::in_use)) throw Error(*last_failure);
  context.fatal.reset();  // A restart would only lose the same card again.
}

/// The urgent lane comes first, since the main one may take all that is free.
void Workers::open(std::size_t worker) {
  const WorkerPlan& plan = workers_[worker].plan;
  prover::Platform& platform = *context_.platform;
  slots_[urgent_lane(worker)].backend = platform.open({plan.device.id, plan.urgent_bytes, true});
  slots_[main_lane(worker)].backend = platform.open({plan.device.id, plan.main_bytes, false});
}

void Workers::stop() {
  {
    const std::scoped_lock lock(queue_.mutex);
    queue_.stopping = true;
  }
  queue_.changed.notify_all();
  lanes_.clear();
}

void Workers::start(LaneListener& listener) {
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    if (!workers_[lane / 2].opened) continue;
    lanes_.push_back(
        std::make_unique<LaneThread>(lane, *slots_[lane].backend, queue_, context_.loop, listener));
  }
}

LaneSet Workers::lanes_for(const SrsFile& source, Priority priority,
                           std::optional<LaneIndex> avoided) const {
  std::uint64_t needed = 0;
  std::uint64_t most = 0;
  const auto fits = [&](LaneIndex lane) {
    const prover::Backend& backend = *slots_[lane].backend;
    const std::uint64_t budget = backend.memory().budget_bytes;
    needed = backend.minimum_budget(source.sizes);
    most = std::max(most, budget);
    return needed <= budget;
  };
  LaneSet urgent = 0;
  LaneSet main = 0;
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    if (!workers_[worker].in_use) continue;
    if (priority == Priority::winning_post && fits(urgent_lane(worker))) {
      urgent |= only(urgent_lane(worker));
    } else if (fits(main_lane(worker))) {
      main |= only(main_lane(worker));
    }
  }
  const LaneSet lanes = urgent | main;
  if (lanes != 0) {
    const LaneSet others = avoided ? lanes & ~both_lanes(*avoided / 2) : lanes;
    return others != 0 ? others : lanes;
  }
  if (std::ranges::none_of(workers_, &Worker::in_use)) {
    throw Error(Code::no_device,
                "every device was taken out of use after repeated mistakes: check the hardware, "
                "then reload or restart sealantd");
  }
  throw Error(Code::out_of_memory,
              text("{} needs {} of device memory, and the largest budget is {}: raise gpu_memory "
                   "or use a larger card",
                   source.name, format_bytes(needed), format_bytes(most)));
}

void Workers::offer(const Dispatcher::Task& task, SharedQueue::Offer offer) {
  {
    const std::scoped_lock lock(queue_.mutex);
    queue_.offers[task.lease] = {task.rank.job, std::move(offer)};
    queue_.dispatcher.offer(task);
  }
  queue_.changed.notify_all();
}

std::vector<LeaseId> Workers::taken_off_queue(std::vector<LeaseId> leases) {
  for (const LeaseId lease : leases) queue_.offers.erase(lease);
  return leases;
}

std::vector<LeaseId> Workers::cancel(JobId job) {
  const std::scoped_lock lock(queue_.mutex);
  return taken_off_queue(queue_.dispatcher.cancel(job));
}

void Workers::prepare(const SrsEntry& entry, Priority priority) {
  LaneSet lanes = 0;
  attempt([&] { lanes = lanes_for(entry.source, priority); });
  const std::scoped_lock lock(queue_.mutex);
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    if ((lanes & only(lane)) == 0 || queue_.dispatcher.running(lane)) continue;
    queue_.lanes[lane].to_prepare = entry.srs;
  }
  queue_.changed.notify_all();
}

bool Workers::preparing() {
  const std::scoped_lock lock(queue_.mutex);
  return std::ranges::any_of(queue_.lanes, [](const auto& lane) { return bool(lane.to_prepare); });
}

void Workers::distrust(Origin origin) {
  const std::scoped_lock lock(queue_.mutex);
  SharedQueue::LaneState& lane = queue_.lanes[origin.lane];
  if (lane.generation != origin.generation) return;
  ++lane.generation;
  lane.to_forget = true;
}

void Workers::credit(Origin origin) {
  Worker& worker = workers_[origin.lane / 2];
  ++worker.partitions;
  worker.health.proved();
}

std::vector<LeaseId> Workers::blame(Origin origin, const std::string& cause) {
  Worker& worker = workers_[origin.lane / 2];
  // One flipped bit in the bases spoils a whole batch.
  std::optional<std::uint64_t>& blamed = slots_[origin.lane].blamed_generation;
  if (!worker.in_use || std::exchange(blamed, origin.generation) == origin.generation) return {};
  context_.note_problem("device fault",
                        Error(Code::device_failed, text("{}: {}", worker.plan.id, cause)));
  if (!worker.health.strike(std::ranges::count(workers_, true, &Worker::in_use) == 1)) return {};

  worker.in_use = false;
  context_.note_problem(
      "a device is out of use",
      Error(Code::device_failed, text("{} made {} mistakes and gets no more work: check the card, "
                                      "then reload or restart sealantd",
                                      worker.plan.id, Health::kStrikes)));
  const std::scoped_lock lock(queue_.mutex);
  return taken_off_queue(queue_.dispatcher.recall(both_lanes(origin.lane / 2)));
}

void Workers::reinstate() {
  for (Worker& worker : workers_) {
    if (worker.in_use || !worker.opened) continue;
    log::info("device {} is in use again", worker.plan.id);
    worker.in_use = true;
    worker.health = {};
  }
}

std::optional<std::string> Workers::find_hung(Nanoseconds elapsed, Nanoseconds limit) {
  const std::scoped_lock lock(queue_.mutex);
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    const SharedQueue::LaneState& state = queue_.lanes[lane];
    Slot& slot = slots_[lane];
    const bool moved = std::exchange(slot.seen_steps, state.steps) != state.steps;
    slot.still_for = state.in_backend && !moved ? slot.still_for + elapsed : 0;
    if (slot.still_for > limit) return id_of(lane);
  }
  return std::nullopt;
}

std::vector<ipc::queue::Device> Workers::describe() {
  std::vector<ipc::queue::Device> devices;
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    const Worker& worker = workers_[index];
    ipc::queue::Device& device = devices.emplace_back();
    device.id = worker.plan.id;
    device.name = worker.plan.device.name;
    device.state = worker.in_use ? "idle" : "failed";
    device.partitions = worker.partitions;
    device.total_bytes = worker.plan.device.total_bytes;
    if (!worker.opened) continue;
    for (const LaneIndex lane : {main_lane(index), urgent_lane(index)}) {
      const prover::DeviceMemory memory = slots_[lane].backend->memory();
      device.budget_bytes = std::min(device.budget_bytes + memory.budget_bytes, device.total_bytes);
      device.allocated_bytes += memory.allocated_bytes;
      device.resident_bases_bytes += memory.resident_bases_bytes;

      const std::scoped_lock lock(queue_.mutex);
      const SharedQueue::LaneState& state = queue_.lanes[lane];
      device.busy_ns = queue_.busy[index].total(monotonic_ns());
      if (!worker.in_use || !state.in_backend) continue;
      device.state = "busy";
      device.job_id = state.job;
      device.phase = name(state.stage);
    }
  }
  return devices;
}

}  // namespace sealant::agent
