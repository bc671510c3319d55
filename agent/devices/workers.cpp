#include "agent/devices/workers.h"

#include <algorithm>

#include "agent/devices/device_set.h"
#include "agent/format.h"
#include "io/base/text.h"

namespace sealant::agent {
namespace {

/// Together, the batches hold back at most two thirds of what bulk work may lease.
std::uint32_t batch_segments(const HostPlan& host, const std::vector<WorkerPlan>& plans) {
  const auto workers =
      std::ranges::count_if(plans, [](const WorkerPlan& plan) { return plan.problem.empty(); });
  return 2 * (host.segments - host.reserved_segments) / static_cast<std::uint32_t>(3 * workers);
}

}  // namespace

Workers::Workers(Context& context, const std::vector<WorkerPlan>& plans)
    : context_(context),
      roster_(context, plans),
      slots_(2 * plans.size()),
      queue_(batch_segments(context.host, plans)) {
  for (std::size_t worker = 0; worker < plans.size(); ++worker) {
    queue_.busy.emplace_back();
    for (const bool urgent : {true, false}) {
      queue_.dispatcher.add_lane(plans[worker].card, urgent);
      queue_.lanes.push_back(
          {worker, plans[worker].id, urgent ? kNever : context.config.gpu_idle_time});
    }
  }
  if (const MaybeError failure = attempt([this] { test_at_start(); })) {
    stop();
    throw Error(*failure);
  }
}

void Workers::stop() {
  {
    const std::scoped_lock lock(queue_.mutex);
    queue_.stopping = true;
  }
  queue_.changed.notify_all();
  lanes_.clear();
}

LaneSet Workers::worker_of(LaneIndex lane) {
  return only(urgent_lane(lane / 2)) | only(main_lane(lane / 2));
}

LaneSet Workers::lanes_for(const SrsFile& source, Priority priority) const {
  std::uint64_t needed = 0;
  std::uint64_t most = 0;
  const auto fits = [&](LaneIndex lane) {
    const prover::Backend& backend = *queue_.lanes[lane].backend;
    const std::uint64_t budget = backend.memory().budget_bytes;
    needed = backend.minimum_budget(source.sizes);
    most = std::max(most, budget);
    return needed <= budget;
  };
  LaneSet lanes = 0;
  for (std::size_t worker = 0; worker < roster_.workers().size(); ++worker) {
    if (!roster_.workers()[worker].in_use) continue;
    if (priority == Priority::winning_post && fits(urgent_lane(worker))) {
      lanes |= only(urgent_lane(worker));
    } else if (fits(main_lane(worker))) {
      lanes |= only(main_lane(worker));
    }
  }
  if (lanes != 0) return lanes;
  throw Error(Code::out_of_memory,
              text("{} needs {} of device memory, and the largest budget is {}: raise gpu_memory "
                   "or use a larger card",
                   source.name, format_bytes(needed), format_bytes(most)));
}

std::optional<std::string> Workers::shortage(LaneSet lanes, SrsId srs) {
  const std::scoped_lock lock(queue_.mutex);
  std::optional<std::string> cause;
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    if ((lanes & only(lane)) == 0) continue;
    const auto& shortages = queue_.lanes[lane].shortages;
    if (!shortages.contains(srs)) return std::nullopt;
    if (!cause) cause = text("{}: {}", id_of(lane), shortages.at(srs));
  }
  return cause;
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

void Workers::make_resident(const SrsEntry& entry, Priority priority) {
  LaneSet lanes = 0;
  attempt([&] { lanes = lanes_for(entry.source, priority); });
  const std::scoped_lock lock(queue_.mutex);
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    if ((lanes & only(lane)) == 0 || queue_.dispatcher.running(lane)) continue;
    queue_.lanes[lane].to_upload = entry.srs;
  }
  queue_.changed.notify_all();
}

bool Workers::uploading() {
  const std::scoped_lock lock(queue_.mutex);
  return std::ranges::any_of(queue_.lanes, [](const auto& lane) { return bool(lane.to_upload); });
}

void Workers::distrust(Origin origin) {
  const std::scoped_lock lock(queue_.mutex);
  SharedQueue::LaneState& lane = queue_.lanes[origin.lane];
  if (lane.generation != origin.generation) return;
  ++lane.generation;
  lane.to_forget = true;
}

std::optional<std::string> Workers::find_hung(Nanoseconds elapsed, Nanoseconds limit) {
  const auto cause = [limit] { return text("it made no progress for {}", format_duration(limit)); };
  const std::scoped_lock lock(queue_.mutex);
  for (LaneIndex lane = 0; lane < slots_.size(); ++lane) {
    const SharedQueue::LaneState& state = queue_.lanes[lane];
    Slot& slot = slots_[lane];
    const bool moved = std::exchange(slot.seen_steps, state.steps) != state.steps;
    slot.still_for = state.in_backend && !moved ? slot.still_for + elapsed : 0;
    if (slot.still_for <= limit) continue;
    lost(lane, cause());
    return id_of(lane);
  }
  std::optional<std::string> card = context_.devices->find_hung(elapsed, limit);
  for (std::size_t worker = 0; worker < roster_.workers().size(); ++worker) {
    if (roster_.workers()[worker].plan.device.id == card) roster_.lost(worker, cause());
  }
  return card;
}

std::vector<ipc::queue::Device> Workers::describe() {
  std::vector<ipc::queue::Device> devices;
  const std::scoped_lock lock(queue_.mutex);
  for (std::size_t index = 0; index < roster_.workers().size(); ++index) {
    const Roster::Worker& worker = roster_.workers()[index];
    ipc::queue::Device& device = devices.emplace_back();
    device.id = worker.plan.id;
    device.name = worker.plan.device.name;
    device.state = worker.in_use ? "idle" : worker.plan.obsolete ? "unused" : "failed";
    device.problem = roster_.problem(index);
    device.partitions = worker.partitions;
    device.total_bytes = worker.plan.device.total_bytes;
    device.busy_ns = queue_.busy[index].total(monotonic_ns());
    for (const LaneIndex lane : {main_lane(index), urgent_lane(index)}) {
      const SharedQueue::LaneState& state = queue_.lanes[lane];
      if (!state.backend) continue;
      const prover::DeviceMemory memory = state.backend->memory();
      device.budget_bytes = std::min(device.budget_bytes + memory.budget_bytes, device.total_bytes);
      device.allocated_bytes += memory.allocated_bytes;
      device.resident_bases_bytes += memory.resident_bases_bytes;
      if (!worker.in_use) continue;
      if (!state.shortages.empty()) {
        device.problem = "it waits for its memory: " + state.shortages.begin()->second;
      }
      if (!state.in_backend) continue;
      device.state = "busy";
      device.job_id = state.job;
      device.phase = name(state.stage);
    }
  }
  return devices;
}

}  // namespace sealant::agent
