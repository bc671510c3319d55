#include "cuda/backend/proof_sums.h"

#include <algorithm>
#include <utility>

#include "prover/groth16.h"

namespace sealant::cuda {
namespace {

using prover::Partition;
using prover::Phase;
using witness::Vector;

constexpr std::array kOnlyH{Query::h};
/// Copied ahead, in the order of use. The card reads a in place meanwhile, as copies of small
/// blocks leave half of the bus idle.
constexpr std::array kRows{Vector::b, Vector::c};
/// With prepared bases it reads each of these twice.
constexpr std::array kPreparedRows{Vector::b, Vector::a};

Error fault_of(const Partition& partition) {
  return prover::find_witness_fault(partition).value_or(
      Error(Code::witness_malformed,
            "the witness changed while it was being proved. Do not write to a lease after "
            "submitting it."));
}

}  // namespace

ProofSums::ProofSums(CardState& card, const prover::Srs& srs)
    : card_(card),
      stepper_(card.stepper),
      plan_(card.plan),
      srs_(srs),
      layout_(card.plan, card.arena.data()),
      sections_(card, layout_, *srs.bases),
      variables_(card, layout_, srs, sections_),
      ones_(card, layout_, sections_) {}

ProofSums::~ProofSums() {
  try {
    card_.finish();
  } catch (const Error&) {
    // Only after a fault that is already on its way to the caller.
  }
}

void ProofSums::prove(prover::Feed& feed) {
  stream_.emplace(card_, layout_.staging, feed, [this] {
    if (plan_.pass_beside) ones_.advance();
  });
  try {
    do {
      if (const Partition* partition = take_partition()) {
        sum_variables(*partition);
      } else if (Held* held = next_without_quotient()) {
        sum_quotient(*held);
        if (held->partition->ends_batch && !plan_.pass_beside) await_ones();
      } else {
        await_ones();
      }
      report_finished();
    } while (!held_.empty() || stream_->peek() != nullptr);
  } catch (const PartitionStream::Stopped&) {
    finish_after_stop();
  }
  stepper_.finish();
}

/// Where the pass over the ones runs beside the quotients, it wants a partition's bits early.
const Partition* ProofSums::take_partition() {
  const bool early = next_without_quotient() != nullptr;
  if (early && !(plan_.pass_beside && held_.back().plane)) return nullptr;
  const Partition* partition = ones_.free_plane() ? stream_->peek(early) : nullptr;
  if (partition == nullptr || (!held_.empty() && !variables_.has_densities_of(*partition))) {
    return nullptr;
  }
  stream_->pop();
  return partition;
}

ProofSums::Held* ProofSums::next_without_quotient() {
  const auto found = std::ranges::find(held_, false, &Held::has_quotient);
  return found == held_.end() ? nullptr : &*found;
}

void ProofSums::sum_variables(const Partition& partition) {
  if (card_.srs_id != srs_.id) {
    stream_->enter(Phase::bases, {&partition});
    load_tables();
    stepper_.step();
  }
  variables_.load_densities(partition);
  stream_->enter(Phase::upload, {&partition});
  stream_->open(partition);
  const u32 plane = ones_.free_plane().value_or(0);
  variables_.classify(plane);
  // Unless it came during the last sum over H, the rest of the witness comes during these sums.
  if (next_without_quotient() == nullptr) stream_->fetch(&partition);
  collect_variable_sums();
  stepper_.step();

  stream_->enter(Phase::witness_msm, {&partition});
  const bool ones_are_left = variables_.start(partition);
  held_.push_back({.partition = &partition, .faulted = card_.upload.faulted()});
  variable_sums_pending_ = true;
  if (ones_are_left) {
    held_.back().plane = plane;
    ones_.join(plane, partition.needs_b_g1);
  }
  if (partition.ends_batch || ones_.is_full()) ones_.make_due();
}

/// The host weighs them while the card has other work.
void ProofSums::collect_variable_sums() {
  if (std::exchange(variable_sums_pending_, false)) held_.back().sums = variables_.result();
}

void ProofSums::sum_quotient(Held& held) {
  const Partition& partition = *held.partition;
  sections_.expect(kOnlyH);
  stream_->enter(Phase::ntt, {&partition});
  stream_->fetch(&partition);
  stream_->open(partition);
  const std::span<std::byte> unused = card_.upload.copy_ahead(
      card_.card, stepper_, partition.witness, srs_.prepared ? kPreparedRows : kRows,
      layout_.quotient_scratch.subspan(plan_.sizes.domain() * sizeof(Fr)));
  Msm& msm = card_.msms[Query::h];
  if (!plan_.resident[Query::h]) {
    msm.fetch_ahead(stepper_, card_.tuning, {.count = quotient_terms()}, sections_.whole(Query::h),
                    layout_.quotient_scratch, unused.data());
  }
  const Terms quotient = srs_.prepared ? quotient_by_rows() : quotient_by_coefficients();

  // The longest step, and one that reads no witness: so the next one is uploaded meanwhile.
  stream_->enter(Phase::h_msm, {&partition});
  const auto fetch_next = [&] {
    const auto next = std::ranges::find(held_, &partition, &Held::partition) + 1;
    stream_->fetch(next != held_.end() ? next->partition : stream_->peek());
  };
  fetch_next();
  msm.start(stepper_, card_.tuning, quotient, sections_.whole(Query::h), layout_.quotient_scratch);
  fetch_next();
  collect_variable_sums();
  add(held.sums.h_and_l, msm.result<prover::G1>());
  held.faulted = held.faulted || card_.upload.faulted();
  held.has_quotient = true;
  if (held.plane && !held.faulted) stream_->witness_read(partition);
}

u32 ProofSums::quotient_terms() const {
  return srs_.prepared ? srs_.bases->grid().section(Query::h).count : plan_.sizes.domain();
}

/// Leaves h in the first vector. Two vectors are enough: c takes the place of a.
Terms ProofSums::quotient_by_coefficients() {
  const QuotientScales scales(plan_.log_domain());
  const u32 domain = plan_.sizes.domain();
  Fr* const first = layout_.first_vector;
  Fr* const second = layout_.second_vector;
  card_.upload.expand(stepper_, Vector::a, scales.a, first, domain);
  extend(stepper_, layout_.twiddles, first);
  card_.upload.expand(stepper_, Vector::b, scales.b, second, domain);
  multiply_extended(stepper_, layout_.twiddles, second, first);
  card_.upload.expand(stepper_, Vector::c, scales.c, first, domain);
  finish_quotient(stepper_, layout_.twiddles, first, second);
  return {.count = quotient_terms(), .scalars = first, .log_reversed = plan_.log_domain()};
}

/// Leaves (a' Db + b Da') / n^2 in the first vector: see prover/prepared/prepare.h.
Terms ProofSums::quotient_by_rows() {
  const Fr scale = derivative_scale(plan_.log_domain());
  const u32 domain = plan_.sizes.domain();
  Fr* const first = layout_.first_vector;
  Fr* const second = layout_.second_vector;
  const u32* const bit_rows = srs_.bit_rows.empty() ? nullptr : layout_.bit_rows;
  card_.upload.expand(stepper_, Vector::b, scale, first, domain);
  differentiate(stepper_, layout_.twiddles, first);
  card_.upload.expand(stepper_, Vector::a, scale, second, domain, {.less_one = bit_rows});
  differentiate(stepper_, layout_.twiddles, second);
  card_.upload.expand(stepper_, Vector::a, Fr::one(), first, domain,
                      {.less_one = bit_rows, .factors = first});
  card_.upload.expand(stepper_, Vector::b, Fr::one(), first, domain,
                      {.factors = second, .addends = first});
  stepper_.step();
  return {.count = quotient_terms(), .scalars = first};
}

/// Beside the quotients it waits a moment, so that new partitions can join. Else it has the work
/// area, and runs the whole pass.
void ProofSums::await_ones() {
  std::vector<const Partition*> waiting;
  for (const Held& held : held_) {
    if (held.plane) waiting.push_back(held.partition);
  }
  if (waiting.empty()) return;
  stream_->enter(Phase::bit_sums, std::move(waiting));
  ones_.make_due();
  const auto all_done = [this] {
    return std::ranges::all_of(
        held_, [this](const Held& held) { return !held.plane || ones_.done(*held.plane); });
  };
  stream_->set_stoppable(false);
  if (!plan_.planes_on_card) {
    stepper_.compute.copy(layout_.planes, card_.planes.data(), plan_.planes * plan_.plane_bytes());
  }
  do {
    ones_.advance();
    if (ones_.poll()) stepper_.step();
  } while (!plan_.pass_beside && !all_done());
  stream_->set_stoppable(true);
}

void ProofSums::report_finished() {
  for (auto held = held_.begin(); held != held_.end();) {
    const bool has_ones = !held->plane || ones_.done(*held->plane);
    if (!held->has_quotient || !(has_ones || held->faulted)) {
      ++held;
      continue;
    }
    if (held->plane) ones_.leave(*held->plane, held->sums);
    sections_.require_sound();
    if (held->faulted) {
      stream_->failed(*held->partition, fault_of(*held->partition));
    } else {
      stream_->finished(*held->partition, held->sums);
    }
    held = held_.erase(held);
  }
}

/// Completes the partitions that lack only the sums over their ones.
void ProofSums::finish_after_stop() {
  sections_.cancel_streaming();
  card_.finish();
  for (; !held_.empty() && !held_.back().has_quotient; held_.pop_back()) {
    if (Held& held = held_.back(); held.plane) ones_.leave(*held.plane, held.sums);
  }
  try {
    for (report_finished(); !held_.empty(); report_finished()) await_ones();
  } catch (const PartitionStream::Stopped&) {
    held_.clear();
  }
}

void ProofSums::load_tables() {
  card_.forget_srs();
  std::ranges::fill(card_.bad_pieces.bytes(), std::byte{0});
  stepper_.compute.copy(layout_.bit_rows, srs_.bit_rows.data(),
                        std::span(srs_.bit_rows).size_bytes());
  compute_twiddles(stepper_.compute, layout_.twiddles);
  stepper_.compute.finish();
  card_.srs_id = srs_.id;
}

void ProofSums::load_bases() {
  if (card_.srs_id != srs_.id) load_tables();
  for (const Query query : prover::kQueriesByUse) {
    if (srs_.bases->keeps(query)) sections_.whole(query);
  }
  stepper_.compute.finish();
}

}  // namespace sealant::cuda
