// The agent's devices as one platform. What belongs to no device, such as pinning memory and
// decoding an SRS, goes to the one that the workers have named.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/base/units.h"
#include "prover/platform.h"

namespace sealant::agent {

class DeviceSet final : public prover::Platform {
 public:
  /// Called on the thread that met the fault.
  using OnFault = std::function<void(const std::string& device_id, const Error& error)>;

  /// Each of `platforms` has one device.
  explicit DeviceSet(std::vector<std::unique_ptr<prover::Platform>> platforms);

  /// One device's own platform, which nothing checks.
  [[nodiscard]] prover::Platform& alone(const std::string& device_id) const;
  /// Must come before any shared work, and again when that device goes out of use.
  void share_work_on(const std::string& device_id) { sharer_ = &member(device_id); }
  /// Must come before any shared work.
  void report_faults_to(OnFault on_fault) { on_fault_ = std::move(on_fault); }
  /// A card that has not ended a call of shared work within `limit`. Call regularly.
  std::optional<std::string> find_hung(Nanoseconds elapsed, Nanoseconds limit);

  [[nodiscard]] std::string name() const override { return members_.front().platform->name(); }
  [[nodiscard]] std::vector<prover::Device> devices() const override;
  std::unique_ptr<prover::Backend> open(const prover::BackendOptions& options) override;
  prover::Pin pin(std::span<std::byte> memory) override;
  /// The host checks what a card decodes. If the card was wrong, that is reported, the first point
  /// is called bad, and all must be read again.
  std::optional<std::size_t> decode_points(prover::Group group,
                                           std::span<std::byte> points) override;
  /// A card is taken at its word: this changes no point, and decoding checks them again.
  bool vouches_for(prover::Group group, std::span<const std::byte> points) override;
  void multiply_generator(prover::Group group, std::span<const prover::Fr> scalars,
                          std::span<std::byte> points) override;
  void multiply_points(std::span<prover::G1Affine> points,
                       std::span<const prover::Fr> scalars) override;
  void run_butterflies(const prover::Butterflies& pairs,
                       std::span<const prover::Fr> scalars) override;

 private:
  struct Member {
    std::unique_ptr<prover::Platform> platform;
    prover::Device device;
  };

  struct Call {
    const Member* member;
    Nanoseconds open_for = 0;
  };

  [[nodiscard]] const Member& member(const std::string& device_id) const;
  [[nodiscard]] const Member& sharer() const;
  /// Returns what `work` does. The loss of the device is reported, and then thrown.
  template <class Work>
  auto on(const Member& chosen, const Work& work);

  std::vector<Member> members_;
  std::unique_ptr<prover::Platform> host_ = prover::make_cpu_platform();
  std::atomic<const Member*> sharer_ = nullptr;
  OnFault on_fault_;
  std::mutex mutex_;
  std::list<Call> calls_;
};

}  // namespace sealant::agent
