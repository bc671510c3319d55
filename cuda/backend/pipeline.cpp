#include "cuda/backend/pipeline.h"

#include <utility>

#include "prover/groth16.h"

namespace sealant::cuda {
namespace {

using prover::G1;
using prover::G2;
using prover::Partition;
using prover::Phase;
using witness::Vector;

constexpr std::array kVariableSections{kL, kA, kBG1, kBG2};
/// As a scale, takes values out of Montgomery form.
constexpr Fr kToInteger{{1}};

std::vector<u64> first_bits(u32 count) {
  std::vector<u64> words(divide_up(count, 64U), ~u64{0});
  if (count % 64 != 0) words.back() >>= 64 - (count % 64);
  return words;
}

Error fault_of(const Partition& partition) {
  return prover::find_witness_fault(partition).value_or(
      Error(Code::witness_malformed,
            "the witness changed while it was being proved. Do not write to a lease after "
            "submitting it."));
}

}  // namespace

Pipeline::Pipeline(Workbench& bench, const prover::Srs& srs)
    : bench_(bench),
      lane_(bench.lane),
      plan_(bench.plan),
      srs_id_(srs.id),
      layout_(bench.plan, bench.arena.data()) {
  const std::array host{std::as_bytes(srs.h), std::as_bytes(srs.l), std::as_bytes(srs.a),
                        std::as_bytes(srs.b_g2), std::as_bytes(srs.b_g1)};
  for (const Section section : {kH, kL, kA, kBG2, kBG1}) {
    bases_[section] = {group_of(section), host[section], layout_.sections[section]};
  }
}

Pipeline::~Pipeline() {
  lane_.on_step = nullptr;
  try {
    lane_.finish();
  } catch (const Error&) {
    // Only after a fault that is already on its way to the caller.
  }
}

void Pipeline::prove(prover::Feed& feed) {
  feed_ = &feed;
  lane_.on_step = [this] { on_step(); };
  try {
    while (const Partition* partition =
               ahead_ != nullptr ? std::exchange(ahead_, nullptr) : take()) {
      if (bench_.srs_id != srs_id_) {
        enter(Phase::bases, {partition});
        load_bases();
      }
      prove_partition(*partition);
      if (partition->ends_batch || batch_.size() == plan_.planes) finish_batch();
      if (stopping_) break;
    }
  } catch (const Stopped&) {
    lane_.finish();
  }
  finish_batch();
  lane_.finish();
}

void Pipeline::prove_partition(const Partition& partition) {
  load_densities(partition);
  enter(Phase::upload, {&partition});
  bench_.upload.open(lane_, partition.witness);
  bench_.upload.expand(lane_, Vector::inputs, kToInteger, layout_.variables, plan_.first_aux());
  bench_.upload.expand(lane_, Vector::aux, kToInteger, layout_.variables + plan_.first_aux(),
                       plan_.variables() - plan_.first_aux());
  lane_.step();

  enter(Phase::witness_msm, {&partition});
  const bool ones_are_left = start_variable_sums();

  enter(Phase::ntt, {&partition});
  compute_quotient();
  prover::QuerySums sums{bench_.msms[kA].result<G1>(), bench_.msms[kBG1].result<G1>(),
                         bench_.msms[kBG2].result<G2>(), bench_.msms[kL].result<G1>()};

  enter(Phase::h_msm, {&partition});
  ahead_ = take();
  const Terms h{.count = plan_.sizes.domain(),
                .scalars = layout_.first_vector,
                .log_reversed = plan_.log_domain()};
  bench_.msms[kH].start(lane_, bench_.engine, h, bases_[kH], layout_.quotient_scratch);
  if (ahead_ == nullptr) ahead_ = take();
  add(sums.h_and_l, bench_.msms[kH].result<G1>());

  if (bench_.upload.faulted()) {
    feed_->failed(partition, fault_of(partition));
  } else if (ones_are_left) {
    batch_.push_back({&partition, sums});
  } else {
    feed_->finished(partition, sums);
  }
}

/// Starts L, A and B. In a witness that is mostly bits they cover only the other values, and the
/// ones are left for the batch: then it returns true.
bool Pipeline::start_variable_sums() {
  u32* const ones = layout_.planes + (batch_.size() * layout_.densities[0].word_count);
  classify(lane_.compute, layout_.variables, plan_.variables(), ones, layout_.others);
  auto* const counts = bench_.counts.data<u32>();
  for (std::size_t query = 0; query < kQueries; ++query) {
    const RankedBits& set = layout_.others_in[query];
    intersect(lane_.compute, layout_.others, layout_.densities[query].words, set,
              layout_.variables_scratch);
    lane_.compute.copy(counts + query, set.ranks + set.word_count, sizeof(u32));
  }
  lane_.compute.finish();

  const bool mostly_bits = counts[kQueryL] < plan_.sizes.l / 2;
  for (const Section section : kVariableSections) {
    const Query query = query_of(section);
    Terms terms{.count = plan_.points(section),
                .scalars = layout_.variables,
                .variables = layout_.densities[query]};
    if (mostly_bits) {
      terms.count = counts[query];
      terms.density = std::exchange(terms.variables, layout_.others_in[query]);
    }
    bench_.msms[section].start(lane_, bench_.engine, terms, bases_[section],
                               layout_.variables_scratch);
  }
  return mostly_bits;
}

/// Leaves h in the first vector. Two vectors are enough: c takes the place of a.
void Pipeline::compute_quotient() {
  const QuotientScales scales(plan_.log_domain());
  const u32 domain = plan_.sizes.domain();
  Fr* const first = layout_.first_vector;
  Fr* const second = layout_.second_vector;
  bench_.upload.expand(lane_, Vector::a, scales.a, first, domain);
  extend(lane_, layout_.twiddles, first);
  bench_.upload.expand(lane_, Vector::b, scales.b, second, domain);
  multiply_extended(lane_, layout_.twiddles, second, first);
  bench_.upload.expand(lane_, Vector::c, scales.c, first, domain);
  finish_quotient(lane_, layout_.twiddles, first, second);
}

/// Adds each base once, to the bucket named by the partitions in which its variable is one.
void Pipeline::finish_batch() {
  if (batch_.empty()) return;
  std::vector<const Partition*> partitions;
  partitions.reserve(batch_.size());
  for (const Held& held : batch_) partitions.push_back(held.partition);
  enter(Phase::bit_sums, std::move(partitions));
  must_finish_ = true;
  for (const Section section : kVariableSections) {
    const Terms terms{.count = plan_.points(section),
                      .variables = layout_.densities[query_of(section)],
                      .planes = layout_.planes,
                      .plane_count = static_cast<u32>(batch_.size())};
    bench_.msms[section].start(lane_, bench_.engine, terms, bases_[section], layout_.work);
  }
  must_finish_ = false;
  u32 plane = 0;
  for (Held& held : std::exchange(batch_, {})) {
    add(held.sums.a, bench_.msms[kA].plane_sum<G1>(plane));
    add(held.sums.b_g1, bench_.msms[kBG1].plane_sum<G1>(plane));
    add(held.sums.b_g2, bench_.msms[kBG2].plane_sum<G2>(plane));
    add(held.sums.h_and_l, bench_.msms[kL].plane_sum<G1>(plane));
    feed_->finished(*held.partition, held.sums);
    ++plane;
  }
}

void Pipeline::load_bases() {
  if (bench_.srs_id == srs_id_) return;
  bench_.srs_id.reset();
  bench_.densities.reset();
  for (const Section section : {kH, kL, kA, kBG2, kBG1}) {
    const std::size_t bytes = plan_.resident[section] ? plan_.section_bytes(section) : 0;
    for (std::size_t offset = 0; offset < bytes; offset += prover::Srs::kPieceBytes) {
      copy_bases(lane_.compute, bases_[section], offset, prover::Srs::kPieceBytes,
                 layout_.sections[section] + offset);
      lane_.step();
    }
  }
  compute_twiddles(lane_.compute, layout_.twiddles);
  lane_.compute.finish();
  bench_.srs_id = srs_id_;
}

void Pipeline::load_densities(const Partition& partition) {
  const prover::Densities& wanted = *partition.densities;
  const bool same = bench_.densities == partition.densities ||
                    (bench_.densities != nullptr && *bench_.densities == wanted);
  if (!same) {
    finish_batch();
    bench_.densities.reset();
    const std::vector<u64> no_inputs(plan_.first_aux() / 64);
    const auto load = [this](Query query, std::span<const u64> inputs, std::span<const u64> aux) {
      const RankedBits& set = layout_.densities[query];
      lane_.compute.copy(set.words, inputs.data(), inputs.size_bytes());
      lane_.compute.copy(set.words + (plan_.first_aux() / 32), aux.data(), aux.size_bytes());
      intersect(lane_.compute, set.words, set.words, set, layout_.work);
      lane_.compute.finish();
    };
    load(kQueryL, no_inputs, first_bits(plan_.sizes.l));
    load(kQueryA, first_bits(plan_.sizes.ic), wanted.a_aux);
    load(kQueryB, wanted.b_input, wanted.b_aux);
  }
  bench_.densities = partition.densities;
}

const Partition* Pipeline::take() {
  const Partition* const partition = feed_->next();
  if (partition != nullptr) bench_.upload.fetch(lane_, partition->witness, layout_.staging);
  return partition;
}

void Pipeline::enter(Phase phase, std::vector<const Partition*> partitions) {
  next_phase_ = phase;
  next_phase_partitions_ = std::move(partitions);
}

void Pipeline::on_step() {
  if (next_phase_) feed_->entered(*std::exchange(next_phase_, {}), next_phase_partitions_);
  if (!feed_->checkpoint()) stopping_ = true;
  if (stopping_ && !must_finish_) throw Stopped{};  // NOLINT(bugprone-std-exception-baseclass)
}

}  // namespace sealant::cuda
