#include "cuda/device/runtime.h"

#include <format>

#include "cuda/device/check.h"
#include "io/base/error.h"

namespace sealant::cuda {
namespace {

cudaStream_t native(const Stream& stream) { return static_cast<cudaStream_t>(stream.handle()); }
cudaEvent_t native(const Event& event) { return static_cast<cudaEvent_t>(event.handle()); }

}  // namespace

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  const std::string cause = std::format("the GPU failed to {}: {} ({}).", action,
                                        cudaGetErrorString(result), cudaGetErrorName(result));
  cudaGetLastError();
  if (result == cudaErrorMemoryAllocation) {
    throw Error(Code::out_of_memory, cause + " Other programs hold the memory: see nvidia-smi.");
  }
  // An error that spoils the context comes back from every later call.
  if (cudaDeviceSynchronize() != cudaSuccess) {
    throw Error(Code::device_lost,
                cause + " Only a new process can use the card; look for Xid lines in dmesg.");
  }
  throw Error(Code::device_failed, cause + " Run `sealant doctor`.");
}

void select(const Card& card) { check(cudaSetDevice(card.ordinal), "start"); }

u64 free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report its memory");
  return free;
}

prover::Pin pin_memory(std::span<std::byte> memory) {
  if (memory.empty()) return {};
  check(cudaHostRegister(memory.data(), memory.size(),
                         cudaHostRegisterPortable | cudaHostRegisterMapped),
        "pin host memory");
  int device = 0;
  cudaGetDevice(&device);
  return {memory.data(), [device](void* start) {
            // On a new thread, the call would otherwise start a context on the first card.
            cudaSetDevice(device);
            cudaHostUnregister(start);
          }};
}

Buffer::Buffer(Kind kind, std::size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  int device = 0;
  check(cudaGetDevice(&device), "start");
  void* start = nullptr;
  check(kind == Kind::device ? cudaMalloc(&start, bytes)
                             : cudaHostAlloc(&start, bytes, cudaHostAllocMapped),
        std::format("allocate {} MiB", divide_up(bytes, std::size_t{1} << 20)).c_str());
  memory_.reset(start, [kind, device](void* memory) {
    cudaSetDevice(device);
    kind == Kind::device ? cudaFree(memory) : cudaFreeHost(memory);
  });
}

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "create an event");
  handle_.reset(event, cudaEventDestroy);
}

void Event::await() const { check(cudaEventSynchronize(native(*this)), "finish its work"); }

double Event::seconds_since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, native(earlier), native(*this)), "time its work");
  return milliseconds / 1e3;
}

Stream::Stream(bool urgent) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "report its priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? highest : lowest),
        "create a stream");
  handle_.reset(stream, cudaStreamDestroy);
}

void Stream::copy(void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, native(*this)), "copy memory");
}

void Stream::clear(void* target, std::size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemsetAsync(target, 0, bytes, native(*this)), "clear memory");
  launched("clear");
}

void Stream::record(Event& event) {
  check(cudaEventRecord(native(event), native(*this)), "record an event");
}

void Stream::wait_for(const Event& event) {
  check(cudaStreamWaitEvent(native(*this), native(event)), "order its streams");
}

void Stream::launched(const char* kernel) {
  if (const cudaError_t result = cudaGetLastError(); result != cudaSuccess) {
    check(result, std::format("launch the kernel \"{}\"", kernel).c_str());
  }
  if (!marks_.empty()) mark(kernel);
}

}  // namespace sealant::cuda
