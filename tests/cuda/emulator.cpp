// cuda/device/ without a GPU: host memory stands for the card's, and work is done as it is queued.
// It checks the kernels' arithmetic and indexing, but not their timing or the order of streams.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "cuda/device/primitives.h"
#include "cuda/device/runtime.h"
#include "cuda/platform.h"

namespace sealant::cuda {

namespace {
constexpr u64 kMemoryBytes = u64{2} << 30;
}

std::vector<Card> usable_cards() {
  return {{.device = {.id = "emulated", .name = "emulated", .total_bytes = kMemoryBytes},
           .multiprocessors = 1,
           .clock_hz = 1,
           .memory_bytes_per_second = 100}};
}

std::string architectures() { return {}; }
std::string driver_version() { return "none"; }
void select(const Card&) {}
u64 free_device_bytes() { return kMemoryBytes; }
prover::Pin pin_memory(std::span<std::byte>) { return {}; }

Buffer::Buffer(Kind, std::size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  constexpr std::align_val_t kAlignment{256};
  memory_.reset(operator new(bytes, kAlignment), [](void* p) { operator delete(p, kAlignment); });
  // A card's new memory is not clean either.
  std::memset(memory_.get(), 0xa5, std::min(bytes, std::size_t{64} << 20));
}

Event::Event() = default;
void Event::await() const {}
double Event::seconds_since(const Event&) const { return 0; }

Stream::Stream(bool) {}
void Stream::record(Event&) {}
void Stream::wait_for(const Event&) {}
void Stream::launched(const char*) {}

void Stream::copy(void* target, const void* source, std::size_t bytes) {
  if (bytes != 0) std::memcpy(target, source, bytes);
}

void Stream::clear(void* target, std::size_t bytes) {
  if (bytes != 0) std::memset(target, 0, bytes);
}

void sort_pairs(Stream&, DoubleArray& keys, DoubleArray& values, u32 count, u32 key_bits,
                std::span<std::byte> scratch) {
  std::ranges::fill(scratch.first(primitive_scratch_bytes(count)), std::byte{0x5a});
  std::vector<u32> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](u32 i) { return keys.current[i] & ((1U << key_bits) - 1); });
  for (DoubleArray* array : {&keys, &values}) {
    for (u32 i = 0; i < count; ++i) array->spare[i] = array->current[order[i]];
    std::swap(array->current, array->spare);
  }
}

void sum_prefixes(Stream&, u32* values, u32 count, std::span<std::byte> scratch) {
  std::ranges::fill(scratch.first(primitive_scratch_bytes(count)), std::byte{0x5a});
  std::exclusive_scan(values, values + count, values, 0U);
}

}  // namespace sealant::cuda
