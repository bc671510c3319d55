#include "agent/devices/device_set.h"

#include <algorithm>

#include "agent/devices/checked_decode.h"

namespace sealant::agent {

using prover::Fr;
using prover::Group;

DeviceSet::DeviceSet(std::vector<std::unique_ptr<prover::Platform>> platforms) {
  for (auto& platform : platforms) {
    prover::Device device = platform->devices().front();
    members_.push_back({std::move(platform), std::move(device)});
  }
}

const DeviceSet::Member& DeviceSet::member(const std::string& device_id) const {
  const auto found = std::ranges::find_if(
      members_, [&](const Member& candidate) { return candidate.device.id == device_id; });
  if (found == members_.end()) throw Error(Code::internal, "there is no device " + device_id);
  return *found;
}

const DeviceSet::Member& DeviceSet::sharer() const {
  const Member* const chosen = sharer_;
  if (chosen == nullptr) throw Error(Code::internal, "no device has passed its self-test yet");
  return *chosen;
}

template <class Work>
auto DeviceSet::on(const Member& chosen, const Work& work) {
  std::unique_lock lock(mutex_);
  const auto call = calls_.insert(calls_.end(), {&chosen});
  lock.unlock();
  const auto end_call = [&](const Call* /*ended*/) {
    const std::scoped_lock again(mutex_);
    calls_.erase(call);
  };
  const std::unique_ptr<const Call, decltype(end_call)> under_way(&*call, end_call);
  try {
    return work(*chosen.platform);
  } catch (const Error& error) {
    if (error.code() == Code::device_lost) on_fault_(chosen.device.id, error);
    throw;
  }
}

std::optional<std::string> DeviceSet::find_hung(Nanoseconds elapsed, Nanoseconds limit) {
  // The host's share of this work has a low priority, so it may rightly take any time.
  if (name() == host_->name()) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  for (Call& call : calls_) {
    call.open_for += elapsed;
    if (call.open_for > limit) return call.member->device.id;
  }
  return std::nullopt;
}

prover::Platform& DeviceSet::alone(const std::string& device_id) const {
  return *member(device_id).platform;
}

std::vector<prover::Device> DeviceSet::devices() const {
  std::vector<prover::Device> all;
  all.reserve(members_.size());
  for (const Member& each : members_) all.push_back(each.device);
  return all;
}

std::unique_ptr<prover::Backend> DeviceSet::open(const prover::BackendOptions& options) {
  return alone(options.device_id).open(options);
}

prover::Pin DeviceSet::pin(std::span<std::byte> memory) {
  return on(sharer(), [&](Platform& platform) { return platform.pin(memory); });
}

std::optional<std::size_t> DeviceSet::decode_points(Group group, std::span<std::byte> points) {
  if (name() == host_->name()) return host_->decode_points(group, points);

  const Member& card = sharer();
  const auto on_card = [&] {
    try {
      return on(card, [&](Platform& platform) { return platform.decode_points(group, points); });
    } catch (const Error& error) {
      // A full card is not at fault.
      if (error.code() != Code::out_of_memory) throw;
      return host_->decode_points(group, points);
    }
  };
  try {
    const Decoding decoding = decode_checked(group, points, on_card);
    if (!decoding.card_was_wrong) return decoding.bad;
    throw Error(Code::device_failed, "it decoded parameters wrongly");
  } catch (const Error& error) {
    if (error.code() != Code::device_failed) throw;
    on_fault_(card.device.id, error);
    return 0;
  }
}

bool DeviceSet::vouches_for(Group group, std::span<const std::byte> points) {
  try {
    return on(sharer(), [&](Platform& platform) { return platform.vouches_for(group, points); });
  } catch (const Error& error) {
    // Decoding comes next, and tells a full card from a faulty one.
    if (error.code() != Code::out_of_memory && error.code() != Code::device_failed) throw;
    return false;
  }
}

void DeviceSet::multiply_generator(Group group, std::span<const Fr> scalars,
                                   std::span<std::byte> points) {
  on(sharer(), [&](Platform& platform) { platform.multiply_generator(group, scalars, points); });
}

void DeviceSet::multiply_points(std::span<prover::G1Affine> points, std::span<const Fr> scalars) {
  on(sharer(), [&](Platform& platform) { platform.multiply_points(points, scalars); });
}

void DeviceSet::run_butterflies(const prover::Butterflies& pairs, std::span<const Fr> scalars) {
  on(sharer(), [&](Platform& platform) { platform.run_butterflies(pairs, scalars); });
}

}  // namespace sealant::agent
