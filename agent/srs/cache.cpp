#include "agent/srs/cache.h"

#include <algorithm>

#include "agent/limits.h"
#include "agent/srs/files.h"
#include "agent/system/log.h"
#include "ipc/text.h"

namespace sealant::agent {
namespace {

// Any client may call its work a WinningPoSt, so what is kept for that class is bounded.
constexpr std::uint64_t kMaxKeptBytes = kGiB;
constexpr std::ptrdiff_t kMaxKeptFiles = 8;
constexpr unsigned kClasses = 3;

CacheEntry summary(const SrsEntry& entry) {
  std::optional<Rank> demand = entry.preload;
  if (!entry.demand.empty() && (!demand || *entry.demand.begin() < *demand)) {
    demand = *entry.demand.begin();
  }
  return {entry.state,     entry.bytes(), demand,          entry.leases,
          entry.last_used, entry.kept,    entry.load_class};
}

}  // namespace

SrsCache::SrsCache(Context& context, Handlers handlers)
    : context_(context),
      handlers_(std::move(handlers)),
      digests_(context,
               [this](const SrsHandle& entry) {
                 const Error error(Code::srs_corrupt, entry->digest_problem);
                 context_.note_problem("digest mismatch", error);
                 if (context_.config.digests == "require") handlers_.failed(entry, error);
               }),
      loaders_(context.loop, "srs load", kClasses),
      unloader_(context.loop, "srs unload", 1) {}

std::uint64_t SrsCache::budget_bytes() const {
  return context_.host.budget_bytes - context_.host.pool_bytes();
}

std::uint64_t SrsCache::headroom_bytes() const { return std::min(256 * kMiB, budget_bytes() / 16); }

std::uint64_t SrsCache::bytes() const {
  std::uint64_t sum = 0;
  for (const auto& [id, entry] : entries_) {
    if (entry->state != SrsState::absent) sum += entry->bytes();
  }
  return sum;
}

Outcome SrsCache::refusal(const SrsEntry& entry, bool kept) const {
  if (entry.digest == Digest::differs && context_.config.digests == "require") {
    return Error(Code::srs_corrupt, entry.digest_problem);
  }
  if (entry.state == SrsState::loaded || entry.state == SrsState::loading) return std::nullopt;
  std::uint64_t reserved = 0;
  for (const auto& [id, other] : entries_) {
    if (other->kept && id != entry.id) reserved += other->bytes();
  }
  if (!kept) reserved = std::max(reserved, headroom_bytes());
  if (entry.bytes() + reserved <= budget_bytes()) return std::nullopt;
  return Error(
      Code::out_of_memory,
      text("{} needs {} of host memory, and the budget of {} leaves {} beside the pool "
           "and WinningPoSt's share: raise host_memory or lower pool_size",
           entry.source.name, format_bytes(entry.bytes()), format_bytes(context_.host.budget_bytes),
           format_bytes(budget_bytes() - std::min(budget_bytes(), reserved))));
}

SrsHandle SrsCache::admit(const SrsFile& source, Priority priority) {
  const auto found = std::ranges::find_if(entries_, [&](const auto& each) {
    return each.second->source.file->identity() == source.file->identity();
  });
  SrsHandle entry = found == entries_.end() ? nullptr : found->second;
  if (!entry) {
    drop_changed_files();
    if (entries_.size() >= limits::kSrsFiles) {
      // Small files never fill the budget, so they give way by number.
      SrsEntry* oldest = nullptr;
      for (const auto& [id, other] : entries_) {
        if (other->jobs != 0 || other->kept || other->evict_when_idle || other->preload) continue;
        if (oldest == nullptr || other->last_used < oldest->last_used) oldest = other.get();
      }
      if (oldest == nullptr) {
        throw Error(Code::limit_exceeded,
                    text("{} SRS files are in use, which is the limit", entries_.size()));
      }
      oldest->evict_when_idle = true;
    }
    entry = std::make_shared<SrsEntry>();
    entry->id = ++last_id_;
    entry->source = source;
  }

  const auto kept_files =
      std::ranges::count_if(entries_, [](const auto& each) { return each.second->kept; });
  const bool kept = entry->kept || (priority == Priority::winning_post &&
                                    entry->bytes() <= kMaxKeptBytes && kept_files < kMaxKeptFiles);
  if (const Outcome refused = refusal(*entry, kept)) throw Error(*refused);
  entry->kept = kept;
  entry->last_used = ipc::monotonic_ns();
  entries_.emplace(entry->id, entry);
  return entry;
}

/// A replaced file arrives as a new one, which is the moment to let go of the old.
void SrsCache::drop_changed_files() {
  for (const auto& [id, entry] : entries_) {
    if (entry->evict_when_idle || !has_changed(*entry->source.file)) continue;
    log::info("{} was changed or deleted: its old copy goes once no job uses it",
              entry->source.name);
    entry->evict_when_idle = true;
    entry->kept = false;
  }
}

void SrsCache::preload(const SrsHandle& entry, Priority priority, Completion loaded) {
  entry->evict_when_idle = false;
  // After every job of its class.
  entry->preload = Rank{priority, kNever, ~std::uint64_t{0}, entry->id};
  if (loaded) entry->preload_waiters.push_back(std::move(loaded));
  if (entry->state == SrsState::loaded) finish_preload(entry, std::nullopt);
}

void SrsCache::finish_preload(const SrsHandle& entry, const Outcome& outcome) {
  if (entry->preload && !outcome) handlers_.preloaded(entry, entry->preload->priority);
  entry->preload.reset();
  for (const Completion& loaded : std::exchange(entry->preload_waiters, {})) loaded(outcome);
}

bool SrsCache::evict(const std::function<bool(const SrsFile&)>& matches) {
  bool any = false;
  for (const auto& [id, entry] : entries_) {
    if (!matches(entry->source)) continue;
    if (entry->kept && !has_changed(*entry->source.file)) {
      throw Error(Code::in_use, text("{} serves WinningPoSt, so it stays loaded until the agent "
                                     "ends or the file is replaced",
                                     entry->source.name));
    }
    entry->evict_when_idle = any = true;
  }
  return any;
}

void SrsCache::condemn(const SrsHandle& entry, const Error& error) {
  if (entry->state == SrsState::loaded) unload(entry);
  finish_preload(entry, error);
  handlers_.failed(entry, error);
}

void SrsCache::check_digests() {
  for (const auto& [id, entry] : entries_) {
    if (entry->state == SrsState::loaded) digests_.check(entry);
  }
}

void SrsCache::tidy() {
  for (const auto& [id, entry] : entries_) {
    if (entry->evict_when_idle && entry->state == SrsState::loaded && entry->jobs == 0 &&
        entry->leases == 0) {
      unload(entry);
    }
  }
  std::erase_if(entries_, [](const auto& each) {
    const SrsEntry& entry = *each.second;
    return entry.state == SrsState::absent && entry.jobs == 0 && !entry.preload;
  });
}

void SrsCache::plan(std::uint64_t pool_bytes) {
  tidy();
  std::vector<SrsHandle> handles;
  std::vector<CacheEntry> summaries;
  for (const auto& [id, entry] : entries_) {
    handles.push_back(entry);
    summaries.push_back(summary(*entry));
  }
  const std::uint64_t spares = pool_bytes - std::min(pool_bytes, context_.host.pool_bytes());
  const std::vector<CacheStep> steps =
      plan_cache(summaries, budget_bytes() - std::min(budget_bytes(), spares), headroom_bytes());

  for (std::size_t i = 0; i < handles.size(); ++i) {
    const SrsHandle& entry = handles[i];
    const bool is_new = std::exchange(entry->step, steps[i]) != steps[i];
    if (steps[i] == CacheStep::load) load(entry, summaries[i].demand->priority);
    if (steps[i] == CacheStep::evict) unload(entry);
    if (steps[i] == CacheStep::wait_for_memory) {
      if (const Outcome refused = refusal(*entry, entry->kept)) condemn(entry, *refused);
    }
    if (is_new) handlers_.changed(entry);
  }
}

void SrsCache::load(const SrsHandle& entry, Priority priority) {
  entry->state = SrsState::loading;
  entry->load_class = priority;
  entry->loaded_bytes = 0;
  log::info("loading {} ({})", entry->source.name, format_bytes(entry->bytes()));

  const prover::LoadOptions options{
      context_.config.io_uring == "require", [this, entry](std::uint64_t done, std::uint64_t all) {
        entry->loaded_bytes = done >= all ? entry->bytes() : std::min(done, entry->bytes());
        return !stopping_;
      }};
  const auto srs = std::make_shared<std::shared_ptr<const prover::Srs>>();
  const auto read = [=, this, source = entry->source] {
    const auto require_unchanged = [&] {
      if (!was_rewritten(*source.file)) return;
      throw Error(Code::srs_corrupt, source.name +
                                         " was written to while the agent had it open: try again "
                                         "when the download or the copy is complete");
    };
    require_unchanged();  // Else its size may not be the one that the budget allowed for.
    auto loaded = prover::load_srs(source.file->fd(), source.name, *context_.platform, options);
    require_unchanged();
    *srs = std::move(loaded);
  };
  loaders_.run(priority, read, [=, this, start = ipc::monotonic_ns()](const Outcome& failure) {
    if (failure) {
      entry->state = SrsState::absent;
      ++context_.status.totals.srs_load_failures;
      context_.note_problem("cannot load " + entry->source.name, *failure);
      condemn(entry, *failure);
      return;
    }
    entry->state = SrsState::loaded;
    entry->srs = std::move(*srs);
    entry->densities = std::make_shared<SharedDensities>();
    entry->loaded_bytes = entry->bytes();
    entry->last_used = ipc::monotonic_ns();
    entry->load_time = entry->last_used - start;
    entry->proofs = 0;
    ++context_.status.totals.srs_loads;
    log::info(
        "loaded {} in {} ({}){}", entry->source.name, format_duration(entry->load_time),
        entry->srs->read_method,
        entry->srs->insecure ? "; it is from a test set-up, so its proofs can be forged" : "");
    if (!entry->srs->fallback.empty()) {
      context_.note_fallback(entry->srs->read_method == "pread" ? "pread" : "buffered_reads",
                             entry->srs->fallback);
    }
    digests_.check(entry);
    finish_preload(entry, std::nullopt);
    handlers_.changed(entry);
  });
}

void SrsCache::unload(const SrsHandle& entry) {
  entry->state = SrsState::unloading;
  entry->evict_when_idle = false;
  entry->loaded_bytes = 0;
  entry->densities.reset();
  ++context_.status.totals.srs_evictions;
  log::info("evicting {} ({})", entry->source.name, format_bytes(entry->bytes()));
  // Unpinning takes seconds, so this thread waits to be the last owner: a lane must not be.
  const auto free = [this, srs = std::make_shared<decltype(entry->srs)>(std::move(entry->srs))] {
    while (srs->use_count() > 1 && !stopping_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    srs->reset();
  };
  unloader_.run(Priority::bulk, free, [entry](const Outcome&) { entry->state = SrsState::absent; });
  handlers_.changed(entry);
}

std::string SrsCache::obstacle(const SrsEntry& entry) const {
  if (entry.usable()) return {};
  if (entry.step == CacheStep::close) return "its SRS is making room for more urgent work";
  if (entry.step == CacheStep::wait_for_load) return "another SRS is being loaded first";
  if (entry.step != CacheStep::wait_for_memory) return "its SRS is being loaded";
  return text("host memory: its SRS needs {}, and other SRS hold {} of {}",
              format_bytes(entry.bytes()), format_bytes(bytes()), format_bytes(budget_bytes()));
}

}  // namespace sealant::agent
