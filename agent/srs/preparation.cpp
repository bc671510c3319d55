#include "agent/srs/preparation.h"

#include <filesystem>

#include "agent/format.h"
#include "agent/srs/cache_folder.h"
#include "agent/srs/files.h"
#include "io/service/log.h"
#include "prover/filecoin/circuit_rows.h"
#include "prover/parallel.h"
#include "prover/prepared/check.h"
#include "prover/prepared/prepare.h"

namespace sealant::agent {

Preparation::Preparation(Context& context, SrsCache& cache, const HostBudget& budget, Ended ended)
    : context_(context),
      cache_(cache),
      budget_(budget),
      ended_(std::move(ended)),
      thread_(context.loop, "prepare", 1, ThreadPool::Reserve::none) {}

void Preparation::require_room(const SrsFile& source) const {
  budget_.require_room("preparing " + source.name,
                       prover::prepared::memory_to_prepare(source.sizes), true);
}

void Preparation::start(const SrsFile& source, Completion ended) {
  if (!source.circuit || source.circuit->kind == filecoin::Kind::winning) {
    throw Error(
        Code::bad_argument,
        text(
            "{} cannot be prepared: name Filecoin's file for PoRep, SnapDeals or WindowPoSt, as in "
            "porep-32g",
            source.name));
  }
  if (context_.config.cache_dir.empty()) {
    throw Error(Code::bad_argument,
                "the agent has no folder for prepared parameters: set cache_dir");
  }
  require_room(source);
  const bool joins = source_ && wanted_ && source_->content() == source.content();
  if (source_ && !joins && asked_) {
    throw Error(Code::in_use, text("{} is being prepared: wait for that to end", source_->name));
  }
  if (source_ && !joins) {
    // The agent's own choice makes way.
    asked_ = true;
    waiters_.emplace_back([this, source, ended = std::move(ended)](const MaybeError&) {
      const MaybeError refusal = attempt([&] { start(source, ended); });
      if (refusal && ended) ended(refusal);
    });
    abandon();
    return;
  }
  if (!source_) begin(source);
  if (!std::exchange(asked_, true)) turns_->hasten(context_.now());
  stopped_.erase(source.circuit->name());
  if (ended) waiters_.push_back(std::move(ended));
}

void Preparation::start_unasked(const SrsFile& source) {
  log::info("{} will be prepared in time that no job wants", source.name);
  begin(source);
}

void Preparation::begin(const SrsFile& source) {
  source_ = source;
  turns_.emplace(context_.preparing, context_.now());
  wanted_ = true;
  asked_ = has_turn_ = false;
  saved_ = false;
  thousandths_ = 0;
  look_for_sound_file();
}

void Preparation::look_for_sound_file() {
  looking_ = true;
  stopping_ = false;
  const auto sound = std::make_shared<bool>();
  const auto look = [this, sound, source = *source_, folder = context_.config.cache_dir] {
    *sound =
        prover::prepared::is_sound(prepared_path(folder, source), {source.file->fd(), source.name},
                                   [this](auto, auto) { return checkpoint(0); });
    if (*sound) remove_unfinished(folder, *source.circuit);
  };
  thread_.run(Priority::bulk, look, [this, sound](const MaybeError&) {
    looking_ = false;
    if (!*sound) return;
    log::info("{} is prepared already", source_->name);
    succeed();
  });
}

void Preparation::stop(const SrsFile& source, Action stopped) {
  if (!source.circuit || !is_on(*source.circuit)) {
    throw Error(Code::not_found, text("{} is not being prepared", source.name));
  }
  stopped_.insert(source.circuit->name());
  waiters_.emplace_back([stopped = std::move(stopped)](const MaybeError&) { stopped(); });
  abandon();
}

void Preparation::stop_unasked(const filecoin::Circuit& circuit) {
  if (is_on(circuit) && !asked_) abandon();
}

void Preparation::yield_to(const OpenJobs& jobs) {
  if (saved_.exchange(false)) turns_->note_saved(context_.now());
  has_turn_ = turns_->advance(context_.now(), jobs);
  post_is_open_ = jobs.window_post || jobs.winning_post;
  window_post_is_open_ = jobs.window_post;
  paused_ = post_is_open_ || !(has_turn_ || asked_);
}

UserWish Preparation::wish() const {
  constexpr Rank kLast{Priority::bulk, kNever, ~std::uint64_t{0}, ~JobId{0}};
  const bool has_use = !paused_ || has_turn_ || state_ == LoadState::loaded;
  return {.state = state_,
          .bytes = prover::prepared::memory_to_prepare(source_->sizes),
          .demand = wanted_ && !looking_ && has_use ? std::optional(kLast) : std::nullopt,
          .background = true,
          .has_turn = has_turn_};
}

void Preparation::follow(UserStep step) {
  if (step == UserStep::load) run();
  if (step == UserStep::evict) interrupt();
  if (!wanted_ && !looking_ && state_ == LoadState::absent) {
    end(Error(Code::cancelled, text("preparing {} was stopped. The same command goes on from there",
                                    source_->name)));
  }
}

void Preparation::abandon() {
  wanted_ = false;
  interrupt();
}

void Preparation::interrupt() {
  if (state_ != LoadState::absent) state_ = LoadState::unloading;
  stopping_ = true;
}

/// Work that goes on from its file reports nothing done until it has read that.
bool Preparation::checkpoint(std::uint64_t thousandths) {
  if (thousandths != 0) thousandths_ = static_cast<std::uint32_t>(thousandths);
  while (paused_ && !stopping_) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return !stopping_;
}

void Preparation::run() {
  state_ = LoadState::loaded;
  stopping_ = false;
  log::info("preparing {}", source_->name);
  const prover::prepared::Options options{
      .progress = [this](auto done, auto all) { return checkpoint(1000 * done / all); },
      .save_interval = context_.preparing.turn,
      .saved = [this] { saved_ = true; },
      // A WindowPoSt does not wait for a disk that it does not need.
      .cuts_save = [this] { return stopping_ && window_post_is_open_; }};
  const auto work = [this, options, source = *source_, folder = context_.config.cache_dir] {
    std::error_code shown_by_the_first_write;
    std::filesystem::create_directories(folder, shown_by_the_first_write);
    prover::with_urgency(prover::Urgency::idle, [&] {
      prover::prepared::prepare(source.file->fd(), source.name, filecoin::rows_of(*source.circuit),
                                *context_.platform, prepared_path(folder, source), options);
    });
  };
  thread_.run(Priority::bulk, work, [this](const MaybeError& failure) {
    state_ = LoadState::absent;
    if (failure && failure->code() == Code::cancelled) return;  // follow() goes on, or ends it.
    if (failure) {
      context_.note_problem("cannot prepare " + source_->name, *failure);
      end(failure);
    } else {
      log::info("prepared {}", source_->name);
      succeed();
    }
  });
}

void Preparation::succeed() {
  cache_.use_prepared_bases(*source_->circuit);
  end(std::nullopt);
}

void Preparation::end(const MaybeError& outcome) {
  ended_(*std::exchange(source_, {})->circuit, outcome);
  for (const Completion& waiter : std::exchange(waiters_, {})) waiter(outcome);
}

std::optional<ipc::queue::Preparation> Preparation::describe() const {
  if (!source_) return std::nullopt;
  const bool at_work = looking_ || state_ == LoadState::loaded;
  const char* const obstacle = post_is_open_ ? "a PoSt"
                               : paused_     ? "an idle spell or its turn"
                               : !at_work    ? "host memory"
                                             : "";
  return ipc::queue::Preparation{source_->name, thousandths_, obstacle, !asked_};
}

}  // namespace sealant::agent
