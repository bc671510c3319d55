#include "agent/system/hole_guard.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "agent/limits.h"
#include "io/base/error.h"

namespace sealant::agent {

/// The handler may take no lock, so `start` is set last and cleared first.
struct HoleGuard::Range {
  std::atomic<std::byte*> start;
  std::atomic<std::size_t> bytes;
  std::atomic<std::size_t> page_bytes;
  std::atomic<bool> tripped;
};

namespace {

/// The pool, its spares, and as many again on their way out.
std::array<HoleGuard::Range, 4 * limits::kSegments> ranges;
std::mutex ranges_mutex;

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  for (HoleGuard::Range& range : ranges) {
    std::byte* start = range.start;
    const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(start);
    if (start == nullptr || offset >= range.bytes) continue;
    range.tripped = true;
    const std::size_t page = range.page_bytes;
    if (mmap(start + (offset / page * page), page, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

HoleGuard::HoleGuard(std::span<std::byte> memory, std::size_t huge_page_bytes) {
  if (huge_page_bytes == 0) return;
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);

  const std::scoped_lock lock(ranges_mutex);
  for (Range& range : ranges) {
    if (range.start != nullptr) continue;
    range.bytes = memory.size();
    range.page_bytes = huge_page_bytes;
    range.tripped = false;
    range.start = memory.data();
    range_ = &range;
    return;
  }
  throw Error(Code::limit_exceeded, "too many segments exist at once");
}

HoleGuard::~HoleGuard() {
  if (range_ != nullptr) range_->start = nullptr;
}

bool HoleGuard::tripped() const { return range_ != nullptr && range_->tripped; }

}  // namespace sealant::agent
