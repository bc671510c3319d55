// The open parameter files: one of each, shared by all jobs and devices.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "agent/context.h"
#include "agent/srs/claim.h"
#include "agent/srs/storage.h"

namespace sealant::agent {

class SrsCache {
 public:
  struct Handlers {
    /// Its state is a new one.
    std::function<void(const SrsEntry&)> changed;
    /// No job can be proved with it. With `unreadable`, the file itself is at fault.
    std::function<void(const SrsEntry&, const Error&, bool unreadable)> failed;
    /// A job was proved with it.
    std::function<void(const SrsEntry&)> served = [](const SrsEntry&) {};
  };

  SrsCache(Context& context, SrsStorage& storage, Handlers handlers)
      : context_(context), storage_(storage), handlers_(std::move(handlers)) {}

  /// Claims the entry for this file, for work of this rank. Throws the refusal.
  SrsClaim claim(const SrsFile& source, const Rank& rank);
  /// Throws what claim() would.
  void require_admission(const SrsFile& source) const;
  /// From now on these, and no others, are the files of the `preload` setting.
  void set_preloaded(const std::set<SrsId>& ids);

  /// Evicts the entries that match as soon as they have no job. Returns whether there were any.
  /// Throws in_use for WinningPoSt's.
  bool evict(const std::function<bool(const SrsFile&)>& matches);
  /// Fails its jobs, and has the next one open the file anew.
  void discard(const SrsEntry& entry, const Error& error);
  /// Opens the entries with this verdict to jobs, or fails their jobs.
  void follow(const Verdict& verdict);

  /// Puts the file's own bases in the place of prepared ones, without failing a job, and calls
  /// `ready`.
  void use_original_bases(const SrsEntry& entry, Completion ready);
  /// Its prepared bases gave wrong proofs for a witness that its own bases then proved.
  void reject_prepared(const SrsEntry& entry) { storage_.reject_prepared(entry.source); }
  /// Has the circuit's open files take up its new prepared bases.
  void use_prepared_bases(const filecoin::Circuit& circuit);

  void note_proof(const SrsEntry& entry);
  void note_job(const SrsEntry& entry, Nanoseconds partition_time);
  /// Whether its points may be scanned now. True at most once a minute: a scan reads all that is in
  /// memory, and any client can ask for one with a wrong witness.
  bool allow_scan(const SrsEntry& entry);

  /// Opens the files that are wanted, closes those that are due to go, and looks at the others.
  /// Returns what they ask of the host's memory.
  std::vector<FileWish> advance();
  /// Gives the files of the last advance() their shares. The page cache has room for so much.
  void share(std::span<const FileShare> shares, std::uint64_t page_cache_bytes);

  /// Null if there is none for the file's content.
  [[nodiscard]] SrsHandle find(const SrsFile& source) const { return entry_for(source); }
  /// The circuit's file in the params folder, if it is open.
  [[nodiscard]] SrsHandle open_from_folder(const filecoin::Circuit& circuit) const;
  [[nodiscard]] std::vector<SrsHandle> entries() const;
  /// For each SRS, the jobs that want it.
  [[nodiscard]] std::vector<const std::set<Rank>*> demands() const;
  /// All host memory that they hold.
  [[nodiscard]] std::uint64_t bytes() const;

 private:
  using Owned = std::shared_ptr<SrsEntry>;

  /// Null once the entry has left the cache.
  [[nodiscard]] Owned own(const SrsEntry& entry) const;
  [[nodiscard]] Owned entry_for(const SrsFile& source) const;
  [[nodiscard]] bool is_to_be_kept(const SrsEntry& entry, Priority priority) const;
  [[nodiscard]] Owned place_to_take() const;
  void drop_changed_files(SrsEntry& newcomer);

  // In cache_opening.cpp:
  void open(const Owned& entry);
  void adopt(const Owned& entry, std::shared_ptr<const prover::Srs> srs);
  void look_at(const Owned& entry);
  void fail(const Owned& entry, const Error& error, bool unreadable);
  void close(const Owned& entry);
  void retire(SrsEntry& entry, Action done);

  Context& context_;
  SrsStorage& storage_;
  Handlers handlers_;
  SrsId last_id_ = 0;
  std::map<SrsId, Owned> entries_;
  std::vector<Owned> sharing_;        ///< Those of the last advance().
  std::uint64_t retiring_bytes_ = 0;  ///< Of SRS that are on their way out.
};

}  // namespace sealant::agent
