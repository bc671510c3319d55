// What the agent publishes about itself. Members are appended, never renamed: their names are the
// keys in the queue file and in `--json` output (list a new one in fields.h). Every `*_at_ns` is
// monotonic_ns(). Strings may be a client's own: readers make them printable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sealant::ipc::queue {

struct Device {
  std::string id;
  std::string name;
  std::string state;  ///< "idle", "busy", "failed", or "unused" for a card that is too old.
  std::uint64_t job_id = 0;
  std::string phase;
  std::uint64_t busy_ns = 0;  ///< Since the agent started, the step in hand included.
  std::uint64_t partitions = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t budget_bytes = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t resident_bases_bytes = 0;
  std::string problem;  ///< Why it gets no work, or has to wait; empty if it is well.
};

/// One of Filecoin's files in the params folder.
struct Circuit {
  std::string name;     ///< Such as "porep-32g".
  std::string problem;  ///< Why a vanilla job for it would fail; empty if it would be proved.
};

struct Fallback {
  std::string kind;  ///< "cpu", "small_pages" or "pread".
  std::string reason;
};

struct Memory {
  std::uint64_t budget_bytes = 0;  ///< For all that held_bytes() counts.
  std::uint64_t srs_bytes = 0;
  std::uint64_t pool_bytes = 0;
  std::uint64_t pool_used_bytes = 0;
  std::uint64_t segment_bytes = 0;
  bool huge_pages = false;
  std::uint64_t resident_bytes = 0;  ///< Of the agent's process, huge pages included.
  std::uint64_t peak_resident_bytes = 0;
  std::uint64_t vanilla_bytes = 0;     ///< Vanilla proofs that are being read, or were.
  std::uint64_t usual_pool_bytes = 0;  ///< The pool grows to this under load.
  std::uint64_t preparing_bytes = 0;   ///< The most that preparing takes, while it has memory.

  [[nodiscard]] std::uint64_t held_bytes() const {
    return pool_bytes + srs_bytes + vanilla_bytes + preparing_bytes;
  }
};

struct Srs {
  std::string name;
  std::string
      state;  ///< "waiting", "loading", "loaded", or "streaming" with only a part in memory.
  std::uint64_t bytes = 0;
  std::uint64_t loaded_bytes = 0;  ///< The others are read from the file as proofs need them.
  std::uint64_t load_ns = 0;
  std::uint32_t jobs = 0;
  bool pinned = false;  ///< Never evicted to make room.
  bool insecure = false;
  std::string read_method;
  std::string digest;   ///< What is known of it against the manifest, in a word or two.
  std::string circuit;  ///< Such as "porep-32g", for one of Filecoin's files.
  /// "yes", "passed over", or "no" where preparing would pay; else empty.
  std::string prepared;
  bool preloaded = false;  ///< By the `preload` setting.
  std::uint64_t read_bytes = 0;
};

/// The work on a file's prepared bases.
struct Preparation {
  std::string circuit;
  std::uint32_t thousandths_done = 0;
  std::string waits_for;   ///< Empty while it is worked on.
  bool automatic = false;  ///< Or else `sealant params prepare` asked for it.

  [[nodiscard]] std::string words() const;
};

/// A seal's file that is in use, and is neither prepared nor being prepared.
struct Unprepared {
  std::string circuit;
  std::string reason;
  std::string remedy;  ///< Empty if there is nothing to mend.

  [[nodiscard]] std::string words() const { return circuit + " is not prepared: " + reason; }
};

/// A stretch of time that a job, or one partition of it, spent in one phase.
struct Span {
  std::string phase;
  std::string track;  ///< "client", "queue", "verify", or a device's id.
  std::int32_t partition = -1;
  std::uint64_t start_at_ns = 0;
  std::uint64_t duration_ns = 0;
};

struct Job {
  std::uint64_t id = 0;
  std::string client;
  std::int32_t pid = 0;
  std::uint32_t uid = 0;
  std::string priority;
  std::string srs;
  std::uint32_t partitions = 0;
  std::uint32_t partitions_done = 0;
  std::string phase;
  std::string waits_for;  ///< Empty while it is worked on.
  std::uint64_t opened_at_ns = 0;
  std::uint64_t deadline_at_ns = 0;  ///< Zero for none.
  std::uint64_t remaining_ns = 0;    ///< An estimate; zero for none.
  // Of ended jobs only:
  std::uint64_t ended_at_ns = 0;
  std::string outcome;  ///< "ok", or the name of an error code.
  std::vector<Span> spans;

  std::string circuit;  ///< Such as "porep-32g", for one of Filecoin's.
  // Of vanilla jobs only:
  std::string proof_type;
  std::optional<std::uint64_t> miner;
  std::optional<std::uint64_t> sector;
};

struct Segment {
  std::uint32_t index = 0;
  /// "free", "writing", "proving", or "draining" while a past holder still maps it.
  std::string state;
  std::uint64_t lease_id = 0;
  std::uint64_t job_id = 0;
  std::int32_t pid = 0;
  std::int64_t uid = -1;  ///< The one user it serves; -1 before its first lease.
  std::uint64_t used_bytes = 0;
};

struct Problem {
  std::uint64_t at_ns = 0;
  std::uint64_t job_id = 0;
  std::string code;
  std::string message;
};

struct Histogram {
  std::vector<std::uint64_t> counts;  ///< One for each of kBucketSeconds, and one past the last.
  std::uint64_t sum_ns = 0;

  void observe(std::uint64_t duration_ns);
};

// NOLINTNEXTLINE(*-avoid-c-arrays): the length follows from the list.
inline constexpr double kBucketSeconds[] = {0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1,   2.5,
                                            5,     10,    25,    60,  120,  300, 900, 1800};

/// Since the agent started.
struct Totals {
  /// By class, then by outcome.
  std::map<std::string, std::map<std::string, std::uint64_t>> jobs;
  std::map<std::string, Histogram> job_time;  ///< By class, of jobs that succeeded.
  std::map<std::string, std::map<std::string, Histogram>> phase_time;  ///< By class, then phase.
  std::uint64_t partitions = 0;
  std::uint64_t srs_loads = 0;
  std::uint64_t srs_load_failures = 0;
  std::uint64_t srs_evictions = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t failed_checks = 0;
  std::uint64_t retries = 0;
  std::uint64_t missed_deadlines = 0;
  std::uint64_t connections = 0;
  std::uint64_t socket_bytes = 0;
  /// Jobs that were never opened: by class, then by error code. The class is "unknown" where the
  /// whole connection was refused.
  std::map<std::string, std::map<std::string, std::uint64_t>> refusals;
  std::uint64_t dropped_log_lines = 0;
  std::uint64_t client_fallbacks = 0;  ///< Proofs that clients made themselves, as they report.
  std::uint64_t srs_read_bytes = 0;    ///< From the disk or the page cache.
  std::uint64_t disk_wait_ns = 0;      ///< Of ended jobs: their phase `disk`.
};

struct Snapshot {
  std::string version;
  std::int32_t pid = 0;
  std::string backend;  ///< "cpu" or "cuda".
  bool ready = false;   ///< False during the start's preloads and self-test.
  bool draining = false;
  std::uint64_t started_at_ns = 0;
  std::uint64_t taken_at_ns = 0;
  std::uint32_t clients = 0;
  std::vector<Device> devices;
  std::vector<Fallback> fallbacks;
  Memory memory;
  std::vector<Srs> srs;
  std::vector<Job> jobs;  ///< Open ones, the most urgent first.
  std::vector<Segment> segments;
  Totals totals;
  std::vector<Job> recent_jobs;  ///< Oldest first.
  std::vector<Problem> recent_errors;
  bool draining_all = false;                 ///< The drain refuses PoSts too.
  std::vector<std::string> failed_preloads;  ///< Of the settings in force.
  bool start_failed = false;                 ///< The last of `recent_errors` says why.
  std::optional<Preparation> preparation;
  std::vector<Circuit> circuits;
  std::vector<Unprepared> unprepared;
  std::string params_dir;  ///< Absolute, as the agent sees it.

  /// Counts an ended job in `totals` (its outcome, time and missed deadline, and each phase's time
  /// over its spans) and adds it to `recent_jobs`, which stays bounded.
  void record(Job ended);
  /// Adds to `recent_errors`, which stays bounded.
  void record(Problem problem);
};

}  // namespace sealant::ipc::queue
