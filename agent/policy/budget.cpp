#include "agent/policy/budget.h"

#include <algorithm>
#include <bit>

#include "agent/format.h"
#include "agent/limits.h"
#include "io/base/arithmetic.h"
#include "io/base/error.h"
#include "io/base/text.h"
#include "ipc/defaults.h"
#include "ipc/segment.h"
#include "prover/bases/read_plan.h"

namespace sealant::agent {
namespace {

constexpr std::uint64_t kPage = 4 * kKiB;
constexpr std::uint64_t kHugePage = 2 * kMiB;

void cut_pool(HostPlan& plan, const Config& config, std::uint64_t pool) {
  plan.segment_bytes = config.segment_size;
  if (plan.segment_bytes == 0) {
    plan.segment_bytes = std::clamp(std::bit_floor(pool / 32), 4 * kMiB, 64 * kMiB);
    if (pool < 4 * plan.segment_bytes) {
      plan.segment_bytes = std::max<std::uint64_t>(std::bit_floor(pool / 4), ipc::kMinSegmentBytes);
    }
  } else if (plan.segment_bytes % kPage != 0 || plan.segment_bytes < ipc::kMinSegmentBytes ||
             plan.segment_bytes > 2 * kGiB) {
    throw Error(Code::bad_argument,
                text("segment_size is {}: it must be a multiple of 4KiB, from 64KiB to 2GiB",
                     write_size(plan.segment_bytes)));
  }
  std::uint64_t segments = pool / plan.segment_bytes;
  if (config.pool_size == 0) segments = std::clamp<std::uint64_t>(segments, 2, limits::kSegments);
  if (segments == 0 || segments > limits::kSegments) {
    throw Error(
        Code::bad_argument,
        text("a pool_size of {} makes {} segments of {}, and 1 to {} are allowed: change it "
             "or segment_size",
             format_bytes(pool), segments, format_bytes(plan.segment_bytes), limits::kSegments));
  }
  plan.segments = static_cast<std::uint32_t>(segments);

  const std::uint64_t reserve = config.winning_reserve != 0
                                    ? config.winning_reserve
                                    : std::min(128 * kMiB, segments > 1 ? pool / 4 : 0);
  const std::uint64_t reserved = (reserve + plan.segment_bytes - 1) / plan.segment_bytes;
  if (reserved >= segments) {
    throw Error(Code::bad_argument,
                text("a winning_reserve of {} leaves nothing of the pool's {}: lower it",
                     format_bytes(reserve), format_bytes(plan.pool_bytes())));
  }
  plan.reserved_segments = static_cast<std::uint32_t>(reserved);
}

void choose_pages(HostPlan& plan, const Config& config, const HostFacts& host) {
  if (config.huge_pages == "off") return;
  if (plan.segment_bytes % kGiB == 0 && host.free_1gib_pages * kGiB >= plan.pool_bytes()) {
    plan.huge_page_bytes = kGiB;
  } else if (plan.segment_bytes % kHugePage != 0) {
    plan.small_pages_reason = text("segments of {} are no multiple of a 2 MiB huge page",
                                   format_bytes(plan.segment_bytes));
  } else if (const std::uint64_t pages = plan.pool_bytes() / kHugePage;
             host.free_2mib_pages >= pages) {
    plan.huge_page_bytes = kHugePage;
  } else {
    plan.small_pages_reason = text(
        "the pool of {} needs {} huge pages of 2 MiB and {} are free: raise "
        "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages by {}{}",
        format_bytes(plan.pool_bytes()), pages, host.free_2mib_pages, pages - host.free_2mib_pages,
        host.free_1gib_pages > 0 ? ", or set segment_size to 1GiB for pages of that size" : "");
  }
  if (plan.huge_page_bytes == 0 && config.huge_pages == "require") {
    throw Error(Code::fallback_refused, "huge pages are required, but " + plan.small_pages_reason);
  }
}

}  // namespace

std::uint64_t HostPlan::piece_bytes() const {
  return prover::PieceGrid({}, budget_bytes / 192).piece_bytes();
}

std::uint64_t HostPlan::ring_bytes() const {
  return std::min(prover::Holding::kRingPieces * piece_bytes(), (budget_bytes - pool_bytes()) / 4);
}

std::uint64_t HostPlan::vanilla_bytes() const {
  return std::min((budget_bytes - pool_bytes()) / 20, 768 * kMiB);
}

std::uint64_t budget_now(const HostFacts& host, std::uint64_t own_bytes,
                         std::uint64_t own_huge_bytes) {
  return ipc::usable_budget(host.usable_bytes() + own_bytes - own_huge_bytes) + own_huge_bytes;
}

HostPlan plan_host(const Config& config, const HostFacts& host) {
  const std::uint64_t ordinary = std::max(host.total_bytes, host.usable_bytes());
  const auto budget_with = [&](std::uint64_t huge_bytes) {
    return config.host_memory != 0 ? config.host_memory
                                   : ipc::default_budget(ordinary + huge_bytes);
  };
  const std::uint64_t huge = config.huge_pages == "off" ? 0 : host.free_2mib_pages * kHugePage;

  HostPlan plan;
  cut_pool(plan, config,
           config.pool_size != 0 ? config.pool_size : ipc::default_pool(budget_with(huge)));
  choose_pages(plan, config, host);
  const bool in_huge_pages = plan.huge_page_bytes != 0;
  plan.budget_bytes = budget_with(in_huge_pages ? plan.pool_bytes() : 0);
  if (config.host_memory == 0 && config.pool_size != 0) {
    // A pool that is set larger than the default one takes nothing from H.
    const std::uint64_t beyond = less(plan.pool_bytes(), ipc::default_pool(plan.budget_bytes));
    plan.budget_bytes =
        std::min(plan.budget_bytes + beyond,
                 ipc::usable_budget(ordinary + (in_huge_pages ? plan.pool_bytes() : 0)));
  }
  if (plan.pool_bytes() >= plan.budget_bytes) {
    throw Error(Code::out_of_memory,
                text("the pool of {} leaves nothing of the host budget of {} for an SRS: lower "
                     "pool_size or raise host_memory",
                     format_bytes(plan.pool_bytes()), format_bytes(plan.budget_bytes)));
  }

  plan.least_segments = plan.most_segments = plan.segments;
  if (config.pool_size != 0) return plan;
  // Huge pages are kept from other programs whether or not the pool takes them.
  if (!in_huge_pages) plan.least_segments = std::min(plan.segments, plan.reserved_segments + 1);
  const std::uint64_t most = ipc::largest_pool(plan.budget_bytes);
  plan.most_segments = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(most / plan.segment_bytes, plan.segments, limits::kSegments));
  return plan;
}

DescriptorPlan plan_descriptors(std::uint64_t limit, const HostPlan& host) {
  constexpr std::uint64_t kLeastShared = 16;
  const std::uint64_t own = (2 * host.most_segments) + 64;  // Each segment, and its loan.
  if (limit < own + kLeastShared) {
    throw Error(Code::limit_exceeded,
                text("a pool of {} segments needs {} descriptors and the limit is {}: raise it "
                     "with `ulimit -n` or LimitNOFILE",
                     host.most_segments, own + kLeastShared, limit));
  }
  const std::uint64_t shared = limit - own;
  return {shared / 2, std::min<std::size_t>(shared / 4, limits::kSrsFiles), shared / 12};
}

}  // namespace sealant::agent
