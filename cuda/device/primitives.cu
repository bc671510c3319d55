#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/device/check.h"
#include "cuda/device/primitives.h"

namespace sealant::cuda {

// CUB refuses scratch that is too small.

void sort_pairs(Stream& stream, DoubleArray& keys, DoubleArray& values, u32 count, u32 key_bits,
                std::span<std::byte> scratch) {
  cub::DoubleBuffer<u32> key_buffers(keys.current, keys.spare);
  cub::DoubleBuffer<u32> value_buffers(values.current, values.spare);
  std::size_t bytes = scratch.size();
  check(cub::DeviceRadixSort::SortPairs(scratch.data(), bytes, key_buffers, value_buffers, count, 0,
                                        static_cast<int>(key_bits),
                                        static_cast<cudaStream_t>(stream.handle())),
        "sort");
  keys = {key_buffers.Current(), key_buffers.Alternate()};
  values = {value_buffers.Current(), value_buffers.Alternate()};
  stream.launched("sort");
}

void sum_prefixes(Stream& stream, u32* values, u32 count, std::span<std::byte> scratch) {
  std::size_t bytes = scratch.size();
  check(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, values, count,
                                      static_cast<cudaStream_t>(stream.handle())),
        "scan");
  stream.launched("scan");
}

}  // namespace sealant::cuda
