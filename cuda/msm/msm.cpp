#include "cuda/msm/msm.h"

#include <algorithm>
#include <format>
#include <utility>

#include "cuda/msm/buckets.h"
#include "io/base/error.h"

namespace sealant::cuda {
namespace {

/// Each window has at most two rows, or four of strips, with a sum for each of its bits.
constexpr std::size_t kMaxSums = std::size_t{4} * kDigitBits;

void twice(prover::G1& p) { blst_p1_double(&p, &p); }
void twice(prover::G2& p) { blst_p2_double(&p, &p); }

template <class F>
auto arithmetic_of(prover::Group group) {
  return group == prover::Group::g1
             ? std::pair{&Buckets<F>::accumulate, &Buckets<F>::reduce}
             : std::pair{&Buckets<Quadratic<F>>::accumulate, &Buckets<Quadratic<F>>::reduce};
}

MsmPlan best_plan(const CardTuning& tuning, const Terms& terms, const Bases& bases,
                  std::size_t scratch_bytes) {
  const MsmShape shape{bases.group, terms.count, terms.plane_count, bases.device != nullptr};
  if (const auto plan = plan_msm(shape, tuning, scratch_bytes)) return *plan;
  throw Error(Code::out_of_memory,
              std::format("a sum of {} points does not fit {} bytes of GPU memory. Raise "
                          "gpu-memory.",
                          terms.count, scratch_bytes));
}

std::byte* place_at_end(const MsmPlan& plan, std::span<std::byte> scratch) {
  return scratch.data() + ((scratch.size() - Workspace(plan, nullptr).bytes) / 256 * 256);
}

}  // namespace

Msm::Msm() : sums_(Buffer::Kind::pinned, kMaxSums * sizeof(prover::G2)) {}

Chunk Msm::chunk(u32 number) const {
  const u32 first = number * plan_.chunk_terms;
  return {first, std::min(plan_.chunk_terms, plan_.shape.terms - first)};
}

u32 Msm::held_chunks(const Bases& bases) const {
  const bool all = plan_.shape.resident || bases.head_count >= plan_.shape.terms;
  return all ? chunks() : bases.head_count / plan_.chunk_terms;
}

void Msm::start(Stepper& stepper, const MsmPlan& plan, const Terms& terms, const Bases& bases,
                std::byte* scratch) {
  plan_ = plan;
  if (terms.count == 0) return;
  const auto [accumulate, reduce] =
      plan.fp64 ? arithmetic_of<FpZ>(bases.group) : arithmetic_of<Fp>(bases.group);
  const u32 held = held_chunks(bases);
  Workspace work(plan, scratch);
  const auto staged = [&](u32 number) { return work.staged_bases[(number - held) % 2]; };
  const auto request = [&](u32 number) {
    if (number >= chunks()) return;
    staging_.request(stepper, plan.fp64, terms, bases, chunk(number), staged(number));
  };
  const auto points = [&](u32 number) -> const std::byte* {
    if (number >= held) return staged(number);
    if (plan.shape.resident) return bases.device;
    return bases.head + (std::size_t{chunk(number).first} * prover::point_bytes(bases.group));
  };

  if (!std::exchange(fetched_ahead_, false) || plan.shape.resident) {
    staging_.reset();
    request(held);
  }
  request(held + 1);
  // Held and streamed chunks take turns, so that the bus always has work.
  for (u32 turn = 0, next_held = 0, next_streamed = held; turn < chunks(); ++turn) {
    const bool streams = next_held == held || (turn % 2 == 1 && next_streamed < chunks());
    const u32 number = streams ? next_streamed++ : next_held++;
    if (turn != 0) stepper.step();
    write_digits(stepper.compute, plan, terms, bases.count(), chunk(number), work);
    group_entries(stepper.compute, plan, terms, chunk(number), work);
    make_tasks(stepper, plan, work);
    if (streams) staging_.await(stepper);
    accumulate(stepper, plan, work, points(number), turn == 0);
    if (streams) request(number + 2);
  }
  if (plan.by_strips) {
    const MsmPlan strips = plan.strips();
    Workspace strips_work(strips, work.strips);
    list_strips(stepper.compute, strips, strips_work);
    make_tasks(stepper, strips, strips_work);
    accumulate(stepper, strips, strips_work, work.buckets, true);
    reduce(stepper, strips, strips_work, sums_.data());
  } else {
    reduce(stepper, plan, work, sums_.data());
  }
  stepper.compute.record(done_);
  stepper.step();
}

void Msm::start(Stepper& stepper, const CardTuning& tuning, const Terms& terms, const Bases& bases,
                std::span<std::byte> scratch) {
  const MsmPlan plan = best_plan(tuning, terms, bases, scratch.size());
  start(stepper, plan, terms, bases, place_at_end(plan, scratch));
}

void Msm::fetch_ahead(Stepper& stepper, const CardTuning& tuning, const Terms& terms,
                      const Bases& bases, std::span<std::byte> scratch, const std::byte* busy_end) {
  plan_ = best_plan(tuning, terms, bases, scratch.size());
  std::byte* const target = Workspace(plan_, place_at_end(plan_, scratch)).staged_bases[0];
  const u32 first_streamed = held_chunks(bases);
  fetched_ahead_ = first_streamed < chunks() && target >= busy_end;
  if (!fetched_ahead_) return;
  staging_.reset();
  staging_.request(stepper, plan_.fp64, terms, bases, chunk(first_streamed), target);
}

template <class Point>
Point Msm::result() const {
  Point total{};
  if (plan_.shape.terms == 0) return total;
  done_.await();
  // Bucket i of a window counts i + 1 times: once for each bit of i, and once more.
  std::array<Point, kDigitBits> by_bit{};
  const u32 bits = plan_.by_strips ? plan_.strips().log_row : plan_.log_row;
  const u32 row_sums = (plan_.by_strips ? 2 : 1) * (bits + 1);
  const Point* row = sums_.data<const Point>();
  u32 low_bit = 0;
  for (u32 window = 0; window < plan_.windows; ++window) {
    const u32 rows = window < plan_.wide_windows ? 2 : 1;
    for (u32 upper = 0; upper < rows; ++upper, row += row_sums) {
      for (u32 bit = 0; bit < plan_.log_row; ++bit) {
        // The highest bits are the last of the second row of strips.
        add(by_bit[low_bit + bit], row[bit < bits ? bit : bits + 1 + bit - kLogStrip]);
      }
      add(by_bit[low_bit], row[bits]);
      if (upper != 0) add(by_bit[low_bit + plan_.log_row], row[bits]);
    }
    low_bit += plan_.log_row + rows;
  }
  for (u32 bit = kDigitBits; bit-- > 0;) {
    twice(total);
    add(total, by_bit[bit]);
  }
  return total;
}

template <class Point>
Point Msm::plane_sum(u32 plane) const {
  if (plan_.shape.terms == 0) return {};
  done_.await();
  return sums_.data<const Point>()[plane];
}

template prover::G1 Msm::result() const;
template prover::G2 Msm::result() const;
template prover::G1 Msm::plane_sum(u32) const;
template prover::G2 Msm::plane_sum(u32) const;

}  // namespace sealant::cuda
