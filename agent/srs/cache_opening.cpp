// An entry's way from a file that is named to one that is open, and back.
//
//   absent -> loading -> loaded -> unloading -> absent
#include <algorithm>

#include "agent/format.h"
#include "agent/srs/cache.h"
#include "io/base/arithmetic.h"
#include "io/base/text.h"
#include "io/service/log.h"

namespace sealant::agent {

std::vector<FileWish> SrsCache::advance() {
  for (const auto& [id, entry] : entries_) {
    if (entry->state == LoadState::absent && !entry->demand.empty()) open(entry);
    if (entry->state == LoadState::loaded) look_at(entry);
    if (entry->state == LoadState::loaded && entry->evict_when_idle && entry->jobs == 0)
      close(entry);
  }
  std::erase_if(entries_, [](const auto& each) {
    return each.second->state == LoadState::absent && each.second->jobs == 0;
  });

  sharing_.clear();
  std::vector<FileWish> wishes;
  const std::uint64_t ring = context_.host.ring_bytes();
  for (const auto& [id, entry] : entries_) {
    if (entry->state != LoadState::loaded) continue;
    const Holdings& holdings = entry->holdings;
    sharing_.push_back(entry);
    wishes.push_back(
        {.bytes = holdings.bytes + holdings.selection_bytes,
         .ring_bytes = ring,
         .hot_bytes = entry->source.priority == Priority::bulk
                          ? ring + holdings.h_bytes + holdings.selection_bytes
                          : 0,
         .held_bytes = holdings.held_bytes(),
         .demand = entry->demand.empty() ? std::nullopt : std::optional(*entry->demand.begin()),
         .last_used = entry->last_used,
         .kept = entry->kept,
         .preloaded = entry->preloaded});
  }
  return wishes;
}

void SrsCache::share(std::span<const FileShare> shares, std::uint64_t page_cache_bytes) {
  for (const Owned& entry : std::exchange(sharing_, {})) {
    const FileShare& share = shares.front();
    shares = shares.subspan(1);
    if (share.due_bytes == 0 && entry->jobs == 0 && !entry->preloaded && !entry->kept) {
      close(entry);
      continue;
    }
    if (!entry->share || entry->share->allowed_bytes != share.allowed_bytes)
      entry->holdings.filled = false;
    entry->share = share;
    // A pass over more than the page cache holds would find none of it there the next time.
    const Holdings& holdings = entry->holdings;
    const std::uint64_t streamed = holdings.bytes + holdings.selection_bytes - share.due_bytes;
    storage_.allow(*entry->srs, {less(share.allowed_bytes, holdings.selection_bytes),
                                 streamed <= page_cache_bytes});
  }
}

/// An entry that is open already stays so until its new SRS is there.
void SrsCache::open(const Owned& entry) {
  if (entry->state == LoadState::absent) {
    entry->state = LoadState::loading;
    log::info("loading {} ({})", entry->source.name, format_bytes(entry->bytes()));
  } else if (std::exchange(entry->reopening, true)) {
    return;
  }
  const auto opened = [this, entry, original = entry->original_bases](
                          const MaybeError& failure, std::shared_ptr<const prover::Srs> srs) {
    const bool reopened = std::exchange(entry->reopening, false);
    if (failure) {
      fail(entry, *failure, true);
    } else if (reopened && entry->state != LoadState::loaded) {
      storage_.close(std::move(srs), [] {});
    } else {
      adopt(entry, std::move(srs));
      if (original != entry->original_bases) open(entry);
    }
    if (entry->reopening) return;
    const MaybeError gone =
        Error(Code::srs_corrupt, entry->source.name + " was unloaded after an error");
    for (const Completion& waiter : std::exchange(entry->reopened, {})) {
      waiter(failure || entry->state == LoadState::loaded ? failure : gone);
    }
  };
  using enum SrsStorage::Bases;
  const Priority priority =
      entry->demand.empty() ? Priority::bulk : entry->demand.begin()->priority;
  storage_.open(entry->source, entry->original_bases ? original : prepared_if_sound, priority,
                opened);
}

void SrsCache::adopt(const Owned& entry, std::shared_ptr<const prover::Srs> srs) {
  if (entry->srs) retire(*entry, [] {});
  entry->state = LoadState::loaded;
  entry->srs = std::move(srs);
  entry->holdings = storage_.holdings(*entry->srs);
  if (!entry->densities) entry->densities = std::make_shared<SharedDensities>();
  entry->opened_at = entry->last_used = context_.now();
  entry->load_time = 0;
  entry->proofs = 0;
  ++context_.status.totals.srs_loads;
  if (!entry->srs->prepared_problem.empty()) {
    context_.note_problem(entry->source.name,
                          Error(Code::srs_corrupt, entry->srs->prepared_problem));
  }
  handlers_.changed(*entry);
}

void SrsCache::look_at(const Owned& entry) {
  const Holdings before = std::exchange(entry->holdings, storage_.holdings(*entry->srs));
  const Holdings& now = entry->holdings;
  context_.status.totals.srs_read_bytes += now.read_bytes - before.read_bytes;
  if (now.fallback != before.fallback) {
    context_.note_fallback(now.read_method == "pread" ? "pread" : "buffered_reads", now.fallback);
  }
  if (now.failure && !now.prepared_failed) {
    fail(entry, Error(*now.failure), true);  // A copy: closing the entry clears its holdings.
  } else if (now.failure && !entry->original_bases) {
    context_.note_problem(entry->source.name, *now.failure);
    entry->original_bases = true;
    open(entry);
  } else if (entry->settled() && entry->load_time == 0) {
    entry->load_time = std::max<Nanoseconds>(context_.now() - entry->opened_at, 1);
    log::info(
        "loaded {}{} in {} ({}{}){}", entry->source.name,
        entry->whole() ? "" : text(", {} of it,", format_bytes(now.kept_bytes)),
        format_duration(entry->load_time),
        now.read_method.empty() ? "the rest streams" : now.read_method,
        entry->srs->prepared ? ", prepared" : "",
        entry->srs->insecure ? "; it is from a test set-up, so its proofs can be forged" : "");
  }
}

void SrsCache::fail(const Owned& entry, const Error& error, bool unreadable) {
  if (unreadable) {
    ++context_.status.totals.srs_load_failures;
    context_.note_problem("cannot load " + entry->source.name, error);
  }
  if (entry->state == LoadState::loading) entry->state = LoadState::absent;
  if (entry->state == LoadState::loaded) close(entry);
  handlers_.failed(*entry, error, unreadable);
}

void SrsCache::discard(const SrsEntry& entry, const Error& error) {
  if (const Owned owned = own(entry); owned && owned->state == LoadState::loaded)
    fail(owned, error, false);
}

void SrsCache::use_original_bases(const SrsEntry& entry, Completion ready) {
  const Owned owned = own(entry);
  if (!owned || owned->state != LoadState::loaded) {
    ready(Error(Code::srs_corrupt, entry.source.name + " was unloaded after an error"));
    return;
  }
  if (storage_.holdings(*owned->srs).prepared_failed) look_at(owned);
  owned->original_bases = true;
  if (!owned->srs->prepared && !owned->reopening) {
    ready(std::nullopt);
    return;
  }
  owned->reopened.push_back(std::move(ready));
  open(owned);
}

void SrsCache::use_prepared_bases(const filecoin::Circuit& circuit) {
  for (const auto& [id, entry] : entries_) {
    if (entry->source.circuit != circuit || entry->state != LoadState::loaded) continue;
    if (entry->srs->prepared) continue;
    entry->original_bases = false;
    open(entry);
  }
}

void SrsCache::close(const Owned& entry) {
  entry->state = LoadState::unloading;
  entry->evict_when_idle = entry->original_bases = false;
  entry->densities.reset();
  ++context_.status.totals.srs_evictions;
  log::info("evicting {} ({})", entry->source.name, format_bytes(entry->bytes()));
  storage_.allow(*entry->srs, {});
  retire(*entry, [entry] { entry->state = LoadState::absent; });
  handlers_.changed(*entry);
}

/// Partitions that have the SRS go on with it, in the memory that it has.
void SrsCache::retire(SrsEntry& entry, Action done) {
  const std::uint64_t bytes = std::exchange(entry.holdings, {}).held_bytes();
  entry.share.reset();
  retiring_bytes_ += bytes;
  storage_.close(std::move(entry.srs), [this, bytes, done = std::move(done)] {
    retiring_bytes_ -= bytes;
    done();
  });
}

}  // namespace sealant::agent
