#include "prover/cpu/buckets.h"

#include <cstring>
#include <utility>

namespace sealant::prover::cpu {
namespace {

template <class Field>
bool same(const Field& x, const Field& y) {
  // The first word nearly always decides, without a call.
  return std::memcmp(&x, &y, sizeof(limb_t)) == 0 && std::memcmp(&x, &y, sizeof(Field)) == 0;
}

}  // namespace

template <class Affine>
Buckets<Affine>::Buckets(std::size_t count)
    : points_(new Affine[count]), batch_(new Addition[kBatch]), occupied_(count) {}

template <class Affine>
void Buckets<Affine>::add(std::uint32_t bucket, const Affine& point, bool negate) {
  // Neither curve has a point with y = 0, so that marks the identity.
  if (same(point.y, Field{})) return;
  Affine addend;
  addend.x = point.x;
  C::field_negate_if(&addend.y, &point.y, negate);
  place(bucket, addend);
  while (waiting_ == kBatch) add_batch();
}

template <class Affine>
void Buckets<Affine>::prefetch(std::uint32_t bucket) const {
  constexpr std::size_t kCacheLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&points_[bucket]);
  for (std::size_t at = 0; at < sizeof(Affine); at += kCacheLine) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Affine) - 1);
}

template <class Affine>
void Buckets<Affine>::settle() {
  while (waiting_ != 0) add_batch();
}

template <class Affine>
void Buckets<Affine>::place(std::uint32_t bucket, const Affine& point) {
  Affine& held = points_[bucket];
  occupied_[bucket].flip();
  if (occupied_[bucket]) {
    held = point;
    return;
  }
  Addition& addition = batch_[waiting_];
  if (!same(held.x, point.x)) {
    C::field_sub(&addition.rise, &point.y, &held.y);
    C::field_sub(&addition.run, &point.x, &held.x);
  } else if (same(held.y, point.y)) {
    C::field_square(&addition.rise, &held.x);
    C::field_triple(&addition.rise, &addition.rise);
    C::field_add(&addition.run, &held.y, &held.y);
  } else {
    return;  // Opposite points leave the bucket empty.
  }
  addition.q_x = point.x;  // First, as `point` may be this addition's own p.
  addition.p = held;
  addition.bucket = bucket;
  ++waiting_;
}

template <class Affine>
void Buckets<Affine>::add_batch() {
  const std::size_t count = std::exchange(waiting_, 0);
  batch_[0].runs_so_far = batch_[0].run;
  for (std::size_t i = 1; i < count; ++i) {
    C::field_mul(&batch_[i].runs_so_far, &batch_[i - 1].runs_so_far, &batch_[i].run);
  }
  Field inverse;
  C::field_invert(&inverse, &batch_[count - 1].runs_so_far);

  for (std::size_t i = count; i-- > 0;) {
    Addition& addition = batch_[i];
    Field slope;
    C::field_mul(&slope, &addition.rise, &inverse);
    if (i != 0) {
      C::field_mul(&inverse, &inverse, &addition.run);
      C::field_mul(&slope, &slope, &batch_[i - 1].runs_so_far);
    }
    Affine& p = addition.p;
    Field x;
    C::field_square(&x, &slope);
    C::field_sub(&x, &x, &p.x);
    C::field_sub(&x, &x, &addition.q_x);
    C::field_sub(&p.x, &p.x, &x);
    C::field_mul(&p.x, &p.x, &slope);
    C::field_sub(&p.y, &p.x, &p.y);
    p.x = x;
  }
  // New additions fill the batch from its start, never past the sum being placed.
  for (std::size_t i = 0; i < count; ++i) place(batch_[i].bucket, batch_[i].p);
}

template class Buckets<G1Affine>;
template class Buckets<G2Affine>;

}  // namespace sealant::prover::cpu
