// A family of devices, the CPU or CUDA, and the work that is not tied to one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "prover/backend.h"
#include "prover/curve.h"

namespace sealant::prover {

struct Device {
  std::string id;  ///< "cpu", or a GPU's UUID as nvidia-smi prints it.
  std::string name;
  std::string architecture;  ///< "sm_90"; empty for the CPU.
  std::string pci_address;   ///< As in /sys/bus/pci/devices; empty for the CPU.
  std::uint64_t total_bytes = 0;
};

struct BackendOptions {
  std::string device_id;
  /// The most device memory to use. Zero takes what is free, less a margin for the driver.
  std::uint64_t budget_bytes = 0;
  /// Takes the whole budget at once, and runs ahead of other back ends on the same device.
  bool urgent = false;
};

/// Keeps host memory readable by devices until its last copy is dropped. Drop it before the memory.
using Pin = std::shared_ptr<void>;

struct Butterflies;

/// Every method may be called from any thread, also while back ends prove.
class Platform {
 public:
  virtual ~Platform() = default;

  /// "cpu" or "cuda".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::vector<Device> devices() const = 0;
  /// A device can have several back ends. The platform outlives them.
  virtual std::unique_ptr<Backend> open(const BackendOptions& options) = 0;

  /// Back ends read witnesses and bases from pinned memory only. `memory` starts on a page, and
  /// shares none with another pin.
  virtual Pin pin(std::span<std::byte> memory) = 0;

  /// Turns uncompressed points in pinned memory into affine Montgomery points, in place.
  /// Returns the index of the first that is not a canonical encoding of a point on the curve;
  /// the bytes of such points are left as they were.
  virtual std::optional<std::size_t> decode_points(Group group, std::span<std::byte> points) = 0;
  /// True if decode_points would find no bad one among these. False if it would, or if finding out
  /// would take about as long as decoding them.
  virtual bool vouches_for(Group group, std::span<const std::byte> points) = 0;

  /// Writes each scalar's multiple of the generator as an uncompressed point. For test set-ups:
  /// it is not constant-time. Works on any memory, and is faster on pinned memory.
  virtual void multiply_generator(Group group, std::span<const Fr> scalars,
                                  std::span<std::byte> points) = 0;

  // These two work in place on pinned memory, on points of the group, and not in constant time.

  /// Multiplies each point by its scalar.
  virtual void multiply_points(std::span<G1Affine> points, std::span<const Fr> scalars) = 0;
  /// Replaces each pair (p, q) by (s p + t q, s p - t q), where s and t are its scalars.
  virtual void run_butterflies(const Butterflies& pairs, std::span<const Fr> scalars) = 0;
};

/// blst on all cores.
std::unique_ptr<Platform> make_cpu_platform();

}  // namespace sealant::prover
