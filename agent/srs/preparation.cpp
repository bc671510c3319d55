#include "agent/srs/preparation.h"

#include <filesystem>

#include "agent/srs/files.h"
#include "agent/system/log.h"
#include "io/base/text.h"
#include "prover/filecoin/circuit_rows.h"
#include "prover/parallel.h"
#include "prover/prepared/prepare.h"

namespace sealant::agent {

Preparation::Preparation(Context& context, SrsCache& cache)
    : context_(context),
      cache_(cache),
      thread_(context.loop, "prepare", 1, ThreadPool::Reserve::none) {}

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
  if (source_ && !(wanted_ && same_content(*source_->file, *source.file))) {
    throw Error(Code::in_use, text("{} is being prepared: wait for that to end", source_->name));
  }
  if (!source_) {
    bytes_ = prover::prepared::memory_to_prepare(source.sizes);
    cache_.require_room("preparing " + source.name, bytes_);
    source_ = source;
    wanted_ = true;
    thousandths_ = 0;
    log::info("preparing {}", source.name);
  }
  if (ended) waiters_.push_back(std::move(ended));
}

void Preparation::stop(const SrsFile& source, Action stopped) {
  if (!source_ || source_->circuit != source.circuit) {
    throw Error(Code::not_found, text("{} is not being prepared", source.name));
  }
  waiters_.emplace_back([stopped = std::move(stopped)](const MaybeError&) { stopped(); });
  wanted_ = false;
  interrupt();
}

CacheEntry Preparation::summary() const {
  constexpr Rank kLast{Priority::bulk, kNever, ~std::uint64_t{0}, ~JobId{0}};
  return {.state = state_,
          .bytes = bytes_,
          .demand = wanted_ ? std::optional(kLast) : std::nullopt,
          .vanilla = true};
}

void Preparation::follow(CacheStep step) {
  if (step == CacheStep::load) run();
  if (step == CacheStep::evict) interrupt();
  if (!wanted_ && state_ == SrsState::absent) {
    end(Error(Code::cancelled, text("preparing {} was stopped. The same command goes on from there",
                                    source_->name)));
  }
}

void Preparation::interrupt() {
  if (state_ == SrsState::absent) return;
  state_ = SrsState::unloading;
  stopping_ = true;
}

bool Preparation::checkpoint(std::uint64_t thousandths) {
  thousandths_ = static_cast<std::uint32_t>(thousandths);
  while (paused_ && !stopping_) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return !stopping_;
}

void Preparation::run() {
  state_ = SrsState::loaded;
  stopping_ = false;
  const auto work = [this, source = *source_, folder = context_.config.cache_dir] {
    const std::string path = prepared_path(folder, source);
    std::error_code shown_by_the_first_write;
    std::filesystem::create_directories(folder, shown_by_the_first_write);
    std::filesystem::remove(rejected_path(path), shown_by_the_first_write);
    prover::with_urgency(prover::Urgency::idle, [&] {
      prover::prepared::prepare(source.file->fd(), source.name, filecoin::rows_of(*source.circuit),
                                *context_.platform, path,
                                {.progress = [this](std::uint64_t done, std::uint64_t all) {
                                  return checkpoint(1000 * done / all);
                                }});
    });
  };
  thread_.run(Priority::bulk, work, [this](const MaybeError& failure) {
    state_ = SrsState::absent;
    if (failure && failure->code() == Code::cancelled) return;  // follow() goes on, or ends it.
    if (failure) {
      context_.note_problem("cannot prepare " + source_->name, *failure);
    } else {
      log::info("prepared {}", source_->name);
      cache_.use_prepared_bases(*source_);
    }
    end(failure);
  });
}

void Preparation::end(const MaybeError& outcome) {
  source_.reset();
  for (const Completion& waiter : std::exchange(waiters_, {})) waiter(outcome);
}

std::optional<ipc::queue::Preparation> Preparation::describe() const {
  if (!source_) return std::nullopt;
  const char* const obstacle = state_ != SrsState::loaded ? "host memory" : paused_ ? "a PoSt" : "";
  return ipc::queue::Preparation{source_->name, thousandths_, obstacle};
}

}  // namespace sealant::agent
