// Proving through an agent. The public interface in include/sealant/ wraps this one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ipc/client/connection.h"
#include "ipc/client/heartbeat.h"
#include "ipc/witness/writer.h"

namespace sealant::ipc {

struct ClientOptions {
  std::string runtime_dir;  ///< Empty: see reach_runtime_dir().
  std::string name;         ///< Empty: SEALANT_CLIENT_NAME, else the program's.
  /// How long an agent that was there may stay away or hang. Unset: SEALANT_RECONNECT_TIMEOUT, else
  /// 60 s.
  std::optional<std::uint64_t> reconnect_timeout_ms;
  unsigned threads = 0;  ///< That write a witness; zero is SEALANT_PACK_THREADS, else all cores.
  /// How long to wait for an agent that this client has never met. Unset: SEALANT_CONNECT_TIMEOUT,
  /// else not at all.
  std::optional<std::uint64_t> connect_timeout_ms;
};

struct Partition {
  std::variant<witness::Source, const witness::File*> witness;
  /// Random where unset.
  std::optional<witness::Scalar> r;
  std::optional<witness::Scalar> s;
};

struct Job {
  std::string srs;  ///< See name_srs().
  std::vector<Partition> partitions;
  Priority priority = Priority::infer;  ///< `infer` gives way to SEALANT_PRIORITY.
  std::uint64_t deadline_ms = 0;
};

/// A proof whose witnesses the agent makes. Its class follows from its kind.
struct VanillaJob {
  filecoin::Statement statement;
  std::shared_ptr<const Fd> proofs;  ///< From make_sealed_file().
  std::string srs;                   ///< See name_srs(). Empty: the agent finds it by proof type.
  std::uint64_t deadline_ms = 0;
  /// For every partition; random where unset.
  std::optional<witness::Scalar> r;
  std::optional<witness::Scalar> s;
  bool bulk = false;  ///< Ranks even a PoSt as bulk work.
};

struct Proof {
  std::array<std::uint8_t, 384> affine;
  std::array<std::uint8_t, 192> compressed;
};

struct Outcome {
  std::vector<Proof> proofs;
  std::uint64_t job_id = 0;
  Priority priority = Priority::infer;
  std::uint64_t wall_ns = 0;
  /// They add up to `wall_ns`: "connect"; "reconnect" if attempts were lost; the agent's phases;
  /// and last "remainder".
  std::vector<PhaseTime> phases;
  /// The client's own work, which overlaps the agent's phases.
  std::uint64_t pack_ns = 0;
  std::uint64_t lease_wait_ns = 0;
  std::uint64_t witness_bytes = 0;  ///< Written to segments.
  std::uint64_t socket_bytes = 0;   ///< Both ways, over the attempt that succeeded.
  std::uint32_t reconnects = 0;
};

struct JobProgress {
  std::size_t proved = 0;
  std::string waits_for;
  std::size_t partitions = 0;  ///< Zero until the agent has counted a vanilla job's.
  std::uint64_t job_id = 0;    ///< Zero until the agent has opened it. A restart changes it.
};

struct JobState;

/// Runs one call at a time, on a connection that it makes when needed and keeps.
class Client {
 public:
  /// Called on each change, and ten times a second during waits. If it throws, the job is dropped.
  using Observer = std::function<void(const JobProgress&)>;

  /// Throws bad_argument for a variable that cannot be read.
  explicit Client(ClientOptions options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  /// Throws no_agent if none answers within the connect time-out. Once an agent has answered, calls
  /// wait for its return.
  void connect();

  /// After a restart of the agent, it submits the partitions that are not yet proved.
  Outcome prove(const Job& job, Observer observer = {});
  Outcome prove_vanilla(const VanillaJob& job, Observer observer = {});

  void preload(const std::string& srs, bool wait);
  void evict(const std::string& srs);

 private:
  using Attempt =
      std::function<std::vector<PhaseTime>(Connection&, JobState&, std::uint64_t deadline_ms)>;

  /// Repeats `attempt` over the agent's restarts, and accounts for the time since `start_ns`.
  Outcome run_job(std::uint64_t start_ns, std::uint64_t deadline_ms, std::size_t partitions,
                  Observer observer, const Attempt& attempt);

  /// Unless this process has a connection.
  void open_connection();

  /// Runs `attempt` until it ends for another reason than the agent's absence.
  void persist(const std::function<void(Connection&)>& attempt);

  /// Tells the observer meanwhile.
  void pause(std::uint64_t left_ns);

  /// Tells the observer, and gives up on an agent that has hung for the reconnect time-out.
  void tick();

  ClientOptions options_;
  Priority default_priority_;
  bool prints_timings_;
  std::optional<Connection> connection_;
  int connected_pid_ = 0;
  bool agent_seen_ = false;
  bool agent_hung_ = false;
  Heartbeat heartbeat_;
  JobProgress progress_;
  Observer observer_;
};

}  // namespace sealant::ipc
