#include "cuda/backend/variable_sums.h"

#include <algorithm>

#include "cuda/msm/card_form.h"

namespace sealant::cuda {
namespace {

using prover::Partition;
using witness::Vector;

// The card counts the other values in each density, and then these.
constexpr std::size_t kAllOthers = kDensities;
constexpr std::size_t kSelectedOthers = kDensities + 1;

}  // namespace

bool VariableSums::has_densities_of(const Partition& partition) const {
  return card_.densities == partition.densities ||
         (card_.densities != nullptr && *card_.densities == *partition.densities);
}

void VariableSums::load_densities(const Partition& partition) {
  if (!has_densities_of(partition)) {
    card_.densities.reset();
    for (const Query query : variable_queries(false)) {
      const prover::VariableSet words = prover::variables_of(query, srs_, *partition.densities);
      const RankedBits& set = layout_.densities[density_of(query)];
      stepper_.compute.copy(set.words, words.data(), card_.plan.plane_bytes());
      intersect(stepper_.compute, set.words, set.words, set, layout_.work);
      stepper_.compute.finish();
    }
  }
  card_.densities = partition.densities;
}

void VariableSums::classify(u32 plane) {
  const MemoryPlan& plan = card_.plan;
  const std::size_t offset = plane * plan.plane_bytes();
  classes_ = {plan.planes_on_card ? layout_.planes + (offset / sizeof(u32)) : layout_.ones,
              layout_.others};
  stepper_.compute.clear(classes_.ones, plan.plane_bytes());
  stepper_.compute.clear(classes_.others, plan.plane_bytes());
  card_.upload.classify(stepper_, Vector::inputs, layout_.variables, classes_);
  const u32 first = plan.first_aux();
  card_.upload.classify(stepper_, Vector::aux, layout_.variables + first,
                        {classes_.ones + (first / 32), classes_.others + (first / 32)});
  if (!plan.planes_on_card)
    stepper_.compute.copy(card_.planes.data() + offset, classes_.ones, plan.plane_bytes());
}

void VariableSums::count(const u32* left, const u32* right, const RankedBits& set,
                         std::size_t place) {
  intersect(stepper_.compute, left, right, set, layout_.variables_scratch);
  stepper_.compute.copy(card_.counts.data<u32>() + place, set.ranks + set.word_count, sizeof(u32));
}

bool VariableSums::start(const Partition& partition) {
  with_b_g1_ = partition.needs_b_g1;
  const std::span<const Query> queries = variable_queries(with_b_g1_);
  const bool all_arrived =
      std::ranges::all_of(queries, [this](Query query) { return sections_.has(query); });
  for (std::size_t density = 0; density < kDensities; ++density) {
    count(layout_.others, layout_.densities[density].words, layout_.others_in[density], density);
  }
  if (!all_arrived) count(layout_.others, layout_.others, layout_.selected_in[0], kAllOthers);
  stepper_.compute.finish();

  const u32* const counts = card_.counts.data<u32>();
  const MemoryPlan& plan = card_.plan;
  const bool mostly_bits = counts[kDensityL] < plan.sizes.l / 2;
  const bool selects =
      mostly_bits && !all_arrived && counts[kAllOthers] <= prover::Selection::capacity(plan.sizes);
  const bool leaves_ones =
      selects || (mostly_bits &&
                  std::ranges::all_of(queries, [&](Query query) { return plan.resident[query]; }));

  if (!leaves_ones) write_bits(stepper_.compute, classes_, layout_.variables, plan.variables());

  // With a selection, the quotient is the first to want a whole section.
  std::vector<Query> order(queries.begin(), queries.end());
  order.insert(selects ? order.begin() : order.end(), Query::h);
  sections_.fetch(order);
  if (!leaves_ones) sections_.expect(order);
  if (selects) {
    select_others(partition);
    load_selected_bases();
  }

  for (const Query query : queries) {
    const Density density = density_of(query);
    Terms terms{.scalars = layout_.variables, .variables = layout_.densities[density]};
    Bases bases{.group = group_of(query)};
    if (selects && !sections_.has(query)) {
      bases.host = selection_->bases(query);
      bases.device = card_.selected_bases[query];
      terms.variables = layout_.selected_in[density];
    } else {
      bases = sections_.whole(query);
    }
    terms.count = leaves_ones ? counts[density] : bases.count();
    if (leaves_ones) terms.density = std::exchange(terms.variables, layout_.others_in[density]);
    card_.msms[query].start(stepper_, card_.tuning, terms, bases, layout_.variables_scratch);
  }
  return leaves_ones;
}

void VariableSums::load_selection() {
  stepper_.compute.copy(layout_.selected, selection_->variables().data(), card_.plan.plane_bytes());
  count(layout_.others, layout_.selected, layout_.selected_in[0], kSelectedOthers);
  for (std::size_t density = 0; density < kDensities; ++density) {
    intersect(stepper_.compute, layout_.selected, layout_.densities[density].words,
              layout_.selected_in[density], layout_.variables_scratch);
  }
  stepper_.compute.finish();
}

void VariableSums::load_selected_bases() {
  if (card_.selection.lock() == selection_) return;
  card_.selected_bases = {};
  std::span<std::byte> room = layout_.selected_bases;
  for (const Query query : variable_queries(true)) {
    const std::span<const std::byte> bases = selection_->bases(query);
    if (bases.empty() || bases.size() > room.size()) continue;
    stepper_.compute.copy(room.data(), bases.data(), bases.size());
    to_card_form(stepper_.compute, card_.tuning.fp64, group_of(query), room.data(),
                 static_cast<u32>(bases.size() / point_bytes(query)));
    card_.selected_bases[query] = room.data();
    room = room.subspan(bases.size());
  }
  card_.selection = selection_;
}

/// Leaves in `selection_` one that has all the other values' variables.
void VariableSums::select_others(const Partition& partition) {
  prover::BaseStore& store = *srs_.bases;
  selection_ = store.selection();
  if (selection_ && selection_->serves(partition.densities)) {
    load_selection();
    const u32* const counts = card_.counts.data<u32>();
    if (counts[kSelectedOthers] == counts[kAllOthers]) return;
  }
  selection_.reset();
  prover::VariableSet others(card_.plan.variables() / 64);
  stepper_.compute.copy(others.data(), layout_.others, card_.plan.plane_bytes());
  stepper_.compute.finish();
  auto made = store.select(prover::Selection::making(srs_, partition.densities, std::move(others)));
  const bool from_disk = !store.keeps(Query::b_g2);
  for (const auto since = std::chrono::steady_clock::now(); !stepper_.poll(made, from_disk);) {
    store.require_progress(since);
  }
  selection_ = made.get();
  load_selection();
}

prover::QuerySums VariableSums::result() const {
  prover::QuerySums sums{};
  for (const Query query : variable_queries(with_b_g1_)) {
    with_sum_of(query, sums,
                [&]<class Point>(Point& sum) { sum = card_.msms[query].result<Point>(); });
  }
  return sums;
}

}  // namespace sealant::cuda
