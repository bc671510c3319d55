#include "agent/srs/cache.h"

#include <algorithm>

#include "agent/format.h"
#include "agent/srs/files.h"
#include "io/service/log.h"

namespace sealant::agent {
namespace {

// Any client may call its work a WinningPoSt, so what is kept for that class is bounded.
constexpr std::uint64_t kMaxKeptBytes = kGiB;
constexpr std::ptrdiff_t kMaxKeptFiles = 8;
constexpr Nanoseconds kScanInterval = 60 * kSecond;

bool is_replaced(const SrsEntry& entry, const SrsFile& by) {
  const io::FileIdentity& old = entry.source.file->identity();
  const io::FileIdentity& fresh = by.file->identity();
  return (old.device == fresh.device && old.inode == fresh.inode) ||
         (by.from_folder && entry.from_folder && entry.from_folder->circuit == by.circuit);
}

}  // namespace

SrsCache::Owned SrsCache::own(const SrsEntry& entry) const {
  return entries_.contains(entry.id) ? entries_.at(entry.id) : nullptr;
}

SrsCache::Owned SrsCache::entry_for(const SrsFile& source) const {
  const auto found = std::ranges::find(
      entries_, source.content(), [](const auto& each) { return each.second->source.content(); });
  return found == entries_.end() ? nullptr : found->second;
}

SrsHandle SrsCache::open_from_folder(const filecoin::Circuit& circuit) const {
  for (const auto& [id, entry] : entries_) {
    const bool stays = entry->state == LoadState::loaded && !entry->evict_when_idle;
    if (stays && entry->from_folder && entry->from_folder->circuit == circuit) return entry;
  }
  return nullptr;
}

std::vector<SrsHandle> SrsCache::entries() const {
  std::vector<SrsHandle> all;
  all.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) all.push_back(entry);
  return all;
}

std::vector<const std::set<Rank>*> SrsCache::demands() const {
  std::vector<const std::set<Rank>*> all;
  all.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) all.push_back(&entry->demand);
  return all;
}

std::uint64_t SrsCache::bytes() const {
  std::uint64_t sum = retiring_bytes_;
  for (const auto& [id, entry] : entries_) sum += entry->holdings.held_bytes();
  return sum;
}

bool SrsCache::is_to_be_kept(const SrsEntry& entry, Priority priority) const {
  if (entry.kept || priority != Priority::winning_post) return entry.kept;
  std::ptrdiff_t files = 0;
  std::uint64_t bytes = entry.bytes();
  for (const auto& [id, other] : entries_) {
    files += other->kept ? 1 : 0;
    bytes += other->kept ? other->bytes() : 0;
  }
  return bytes <= kMaxKeptBytes && files < kMaxKeptFiles;
}

/// Each file holds a descriptor, so they also give way by number. Null if there is a place.
SrsCache::Owned SrsCache::place_to_take() const {
  if (entries_.size() < context_.descriptors.srs_files) return nullptr;
  Owned oldest;
  for (const auto& [id, other] : entries_) {
    const bool leaving = other->evict_when_idle || other->state != LoadState::loaded;
    if (other->jobs != 0 || other->kept || other->preloaded || leaving) continue;
    if (!oldest || other->last_used < oldest->last_used) oldest = other;
  }
  if (oldest) return oldest;
  throw Error(Code::limit_exceeded,
              text("{} SRS files are in use, which is the limit", entries_.size()));
}

void SrsCache::require_admission(const SrsFile& source) const {
  const Owned entry = entry_for(source);
  if (!entry) static_cast<void>(place_to_take());
  const Digest& digest = entry ? entry->digest : source.verdict->digest;
  if (const MaybeError refused = digest.refusal()) throw Error(*refused);
}

SrsClaim SrsCache::claim(const SrsFile& source, const Rank& rank) {
  require_admission(source);
  Owned entry = entry_for(source);
  if (!entry) {
    if (const Owned oldest = place_to_take()) oldest->evict_when_idle = true;
    entry = std::make_shared<SrsEntry>(++last_id_, source);
    drop_changed_files(*entry);
    entries_.emplace(entry->id, entry);
  }
  if (source.from_folder) {
    entry->from_folder = source;
    entry->from_folder->file = entry->source.file;
  }
  entry->kept = is_to_be_kept(*entry, rank.priority);
  entry->last_used = context_.now();
  return {entry, rank, context_};
}

void SrsCache::set_preloaded(const std::set<SrsId>& ids) {
  for (const auto& [id, entry] : entries_) {
    entry->preloaded = ids.contains(id);
    if (entry->preloaded) entry->evict_when_idle = false;
  }
}

/// A replaced file arrives as a new one, which is the moment to let go of the old. What came from
/// the params folder goes only for its successor: it may be all that a dropped mount has left.
void SrsCache::drop_changed_files(SrsEntry& newcomer) {
  for (const auto& [id, entry] : entries_) {
    const auto drop = [old = entry] {
      old->kept = old->preloaded = false;
      if (std::exchange(old->evict_when_idle, true)) return;
      log::info("{} was changed or deleted: its old copy goes once no job uses it",
                old->source.name);
    };
    if (is_replaced(*entry, newcomer.source)) {
      newcomer.preloaded = entry->preloaded;
      drop();
    } else if (!entry->from_folder) {
      storage_.if_changed(entry->source, drop);
    }
  }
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
    entry->preloaded = false;
    entry->evict_when_idle = any = true;
  }
  return any;
}

void SrsCache::follow(const Verdict& verdict) {
  for (const auto& [id, entry] : entries_) {
    if (entry->source.verdict.get() != &verdict) continue;
    if (const MaybeError refused = verdict.digest.refusal()) {
      ++context_.status.totals.srs_load_failures;
      handlers_.failed(*entry, *refused, false);
    }
    handlers_.changed(*entry);
  }
}

void SrsCache::note_proof(const SrsEntry& entry) {
  if (const Owned owned = own(entry)) ++owned->proofs;
}

void SrsCache::note_job(const SrsEntry& entry, Nanoseconds partition_time) {
  if (const Owned owned = own(entry)) owned->partition_time = partition_time;
  handlers_.served(entry);
}

bool SrsCache::allow_scan(const SrsEntry& entry) {
  const Owned owned = own(entry);
  if (!owned || context_.now() < owned->next_scan) return false;
  owned->next_scan = context_.now() + kScanInterval;
  return true;
}

}  // namespace sealant::agent
