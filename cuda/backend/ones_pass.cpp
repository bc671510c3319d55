#include "cuda/backend/ones_pass.h"

#include <algorithm>

#include "cuda/backend/variable_sums.h"

namespace sealant::cuda {
namespace {

using prover::BaseRange;

/// Passes this many stretches apart still find each other's pieces in the store's ring.
constexpr std::size_t kNearStretches = 3;

}  // namespace

OnesPass::OnesPass(CardState& card, const Layout& layout, Sections& sections)
    : card_(card), layout_(layout), sections_(sections), uploader_(sections.route()) {
  const MemoryPlan& plan = card.plan;
  for (const Query query : variable_queries(true)) {
    const u32 points = sections.route().store.grid().section(query).count;
    const bool in_one = plan.resident[query] && !plan.pass_beside;
    const auto step = in_one ? points : static_cast<u32>(plan.stretch_bytes / point_bytes(query));
    for (u32 first = 0; first < points; first = stretches_.back().end()) {
      stretches_.push_back({query, first, std::min(step, points - first)});
    }
  }
}

std::optional<u32> OnesPass::free_plane() const {
  for (u32 plane = 0; plane < card_.plan.planes; ++plane) {
    if (!members_.contains(plane)) return plane;
  }
  return std::nullopt;
}

bool OnesPass::is_full() const {
  return !free_plane() &&
         std::ranges::none_of(members_, [this](const auto& each) { return done(each.first); });
}

void OnesPass::join(u32 plane, bool with_b_g1) {
  Member& member = members_[plane];
  for (const BaseRange& stretch : stretches_) {
    member.owed.push_back(with_b_g1 || stretch.query != Query::b_g1);
  }
  member.owed_count = std::ranges::count(member.owed, true);
  read_ahead();
}

void OnesPass::make_due() {
  for (auto& [plane, member] : members_) member.due = true;
}

bool OnesPass::wanted(std::size_t stretch, bool only_due) const {
  return std::ranges::count(turns_, stretch, &Turn::stretch) == 0 &&
         std::ranges::any_of(members_, [&](const auto& each) {
           return each.second.owed[stretch] && (each.second.due || !only_due);
         });
}

/// Joins another card's pass where that is now, so that both take each piece from one read.
void OnesPass::follow_other_readers() {
  const std::optional<BaseRange> latest = sections_.route().store.latest_streamed();
  if (!latest) return;
  const std::size_t count = stretches_.size();
  for (std::size_t ahead = kNearStretches + 1; ahead + kNearStretches < count; ++ahead) {
    const std::size_t stretch = (position_ + ahead) % count;
    const BaseRange& range = stretches_[stretch];
    const bool is_there =
        range.query == latest->query && range.first <= latest->first && latest->first < range.end();
    if (!is_there) continue;
    if (wanted(stretch, true)) position_ = stretch;
    return;
  }
}

/// The stretches that are asked for, then those that are due, then the rest.
void OnesPass::read_ahead() {
  std::vector<BaseRange> ranges;
  for (const Turn& turn : turns_) {
    if (turn.upload && !turn.upload->arrived()) ranges.push_back(turn.upload->range);
  }
  for (const bool due : {true, false}) {
    for (std::size_t ahead = 0; ahead < stretches_.size(); ++ahead) {
      const std::size_t stretch = (position_ + ahead) % stretches_.size();
      const bool streams = !card_.plan.resident[stretches_[stretch].query];
      if (streams && wanted(stretch, false) && wanted(stretch, true) == due) {
        ranges.push_back(stretches_[stretch]);
      }
    }
  }
  uploader_.expect(ranges);
}

void OnesPass::request() {
  if (turns_.size() == 2 ||
      std::ranges::none_of(members_, [](const auto& each) { return each.second.due; }))
    return;
  const std::size_t expected = position_;
  follow_other_readers();
  for (std::size_t tried = 0; tried < stretches_.size() && turns_.size() < 2; ++tried) {
    const std::size_t stretch = std::exchange(position_, (position_ + 1) % stretches_.size());
    if (!wanted(stretch, true)) continue;
    Turn& turn = turns_.emplace_back(std::exchange(next_slot_, 1 - next_slot_), stretch);
    if (card_.plan.resident[stretches_[stretch].query]) continue;
    turn.upload = uploader_.start(stretches_[stretch], layout_.stretches[turn.slot]);
  }
  if (position_ != expected) read_ahead();
}

void OnesPass::advance() {
  request();
  if (turns_.empty()) return;
  const Turn& turn = turns_.front();
  if (turn.upload ? !turn.upload->arrived() : !sections_.has(stretches_[turn.stretch].query))
    return;
  sum(turn);
  turns_.pop_front();
  request();
}

bool OnesPass::poll() {
  if (turns_.empty()) return true;
  const Turn turn = turns_.front();  // The stepper's hooks may advance the pass meanwhile.
  return turn.upload ? uploader_.poll(*turn.upload)
                     : sections_.poll(stretches_[turn.stretch].query);
}

void OnesPass::sum(const Turn& turn) {
  const BaseRange& range = stretches_[turn.stretch];
  const Query query = range.query;
  Bases bases{.group = group_of(query), .range = range};
  if (turn.upload) {
    uploader_.complete(*turn.upload);
    bases.device = turn.upload->target;
  } else {
    bases.device = layout_.sections[query] + (std::size_t{range.first} * point_bytes(query));
  }
  collect(turn.slot);

  std::vector<u32> planes;
  for (auto& [plane, member] : members_) {
    if (!member.owed[turn.stretch]) continue;
    member.owed[turn.stretch] = false;
    --member.owed_count;
    planes.push_back(plane);
  }
  Stepper& stepper = card_.plan.pass_beside ? card_.side_stepper : card_.stepper;
  const RankedBits& variables = layout_.densities[density_of(query)];
  auto msm = card_.pass_msms[turn.slot].begin();
  for (std::span<const u32> rest = planes; !rest.empty(); ++msm) {
    const u32 first = rest.front();
    const std::span<const u32> some(rest.begin(),
                                    std::ranges::lower_bound(rest, first + kMaxPlanes));
    rest = rest.subspan(some.size());
    const Terms terms{.count = range.count,
                      .variables = variables,
                      .first_member = range.first,
                      .planes = layout_.planes + (std::size_t{first} * variables.word_count),
                      .plane_count = some.back() + 1 - first};
    msm->start(stepper, card_.tuning, terms, bases, layout_.pass_scratch);
    for (const u32 plane : some)
      pending_[turn.slot].push_back({&*msm, query, plane - first, plane});
  }
}

void OnesPass::collect(std::size_t slot) {
  for (const Pending& each : std::exchange(pending_[slot], {})) {
    with_sum_of(each.query, members_.at(each.plane).sums, [&]<class Point>(Point& sum) {
      add(sum, each.msm->plane_sum<Point>(each.number));
    });
  }
}

void OnesPass::leave(u32 plane, prover::QuerySums& sums) {
  for (const std::size_t slot : {0, 1}) {
    if (std::ranges::count(pending_[slot], plane, &Pending::plane) != 0) collect(slot);
  }
  const prover::QuerySums ones = members_.extract(plane).mapped().sums;
  add(sums.a, ones.a);
  add(sums.b_g1, ones.b_g1);
  add(sums.b_g2, ones.b_g2);
  add(sums.h_and_l, ones.h_and_l);
}

}  // namespace sealant::cuda
