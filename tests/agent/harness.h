// A real agent in a private folder, circuits to give it, and clients to drive step by step.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/catch_tostring.hpp>
#include <future>
#include <map>
#include <optional>

#include "ipc/client/client.h"
#include "ipc/queue/reader.h"
#include "prover/groth16.h"
#include "prover/setup/circuit.h"
#include "tests/agent/process.h"
#include "tests/support/files.h"

template <>
struct Catch::StringMaker<sealant::Code> {
  static std::string convert(sealant::Code code) { return std::string(name(code)); }
};

namespace sealant::test {

using ipc::Priority;
using ipc::queue::Snapshot;
using prover::ProofBytes;

/// From SEALANT_TEST_BACKEND: "cpu" or "cuda".
std::string backend();

bool has(const std::string& text, const std::string& part);

/// Checks that `action` throws this code, with `part` in its message.
void check_refused(const std::function<void()>& action, Code code, const std::string& part = "");

/// A circuit with its `.params` file. Partition `i` of its jobs is witness `i`, with r = 2, s = 3.
class Fixture {
 public:
  Fixture(const std::filesystem::path& params, std::uint32_t values = 60, std::uint64_t secret = 0);
  Fixture(const std::filesystem::path& params, prover::setup::Circuit circuit,
          std::uint64_t secret = 0);

  [[nodiscard]] const std::string& params() const { return params_; }
  [[nodiscard]] std::uint64_t bytes() const { return circuit_.sizes().bytes(); }
  const prover::setup::Assignment& witness(std::uint32_t index);
  /// Writes it on the first call.
  std::string witness_file(std::uint32_t index);
  /// From the set-up's known secrets, without any back end. Only for the default `secret`.
  const ProofBytes& proof(std::uint32_t index);
  std::string proof_hex(std::uint32_t index);

  ipc::Job job(std::uint32_t partitions = 1, Priority priority = Priority::infer);
  /// Checks each proof's bytes.
  void check(const ipc::Outcome& outcome);

 private:
  std::string params_;
  prover::setup::Circuit circuit_;
  prover::VerifyingKey key_;
  std::map<std::uint32_t, prover::setup::Assignment> witnesses_;
  std::map<std::uint32_t, ProofBytes> proofs_;
};

class Agent {
 public:
  enum class Kind : std::uint8_t { real, faulty };
  struct Unstarted {};

  /// Unless `arguments` say otherwise, the pool has 16 segments of 1 MiB, of which 4 are reserved.
  explicit Agent(const Strings& arguments = {}, Kind kind = Kind::real);
  explicit Agent(Unstarted, const Strings& arguments = {}, Kind kind = Kind::real);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  /// Stops it if it runs, and checks that it exits cleanly.
  ~Agent();

  void spawn() { process_.emplace(launch); }
  /// Returns when it is ready.
  void start();
  void kill();
  Process& process() { return *process_; }
  std::string log() { return process_->output(); }

  /// In its params folder.
  [[nodiscard]] std::filesystem::path file(std::string_view name) const { return folder_ / name; }
  [[nodiscard]] std::string runtime_dir() const { return folder_ / "run"; }

  [[nodiscard]] ipc::queue::Report report() const;
  /// One that was taken after this call began.
  Snapshot status();
  /// Fails the test if no snapshot ever meets the condition.
  Snapshot await(const std::function<bool(const Snapshot&)>& condition);
  /// Until it has no job and every segment is free.
  Snapshot await_idle();
  void await_log(const std::string& part);

  [[nodiscard]] ipc::Client client(const std::string& name = "test") const;
  [[nodiscard]] ipc::Outcome prove(const ipc::Job& job) const { return client().prove(job); }
  [[nodiscard]] std::future<ipc::Outcome> prove_async(const ipc::Job& job,
                                                      const std::string& name = "test") const;
  /// `sealant prove` on the circuit's first witnesses.
  [[nodiscard]] Launch prove_command(Fixture& circuit, std::uint32_t partitions,
                                     const std::string& name) const;

  // See faulty_agent.cpp.
  void inject(const std::string& fault, int times = 1) const;
  void clear(const std::string& fault) const;
  void await_held(const std::string& point);

  Launch launch;

 private:
  TempDir folder_;
  std::optional<Process> process_;
};

/// One job on a connection of its own, a message at a time.
class ManualJob {
 public:
  struct Lease {
    std::uint64_t id = 0;
    std::vector<Fd> descriptors;
    std::vector<Mapping> mappings;

    void let_go();
  };

  /// Only connects.
  explicit ManualJob(const Agent& agent, const std::string& name = "manual");
  ManualJob(const Agent& agent, const ipc::Job& job, const std::string& name = "manual");

  void open(const ipc::Job& job);
  void request(std::uint32_t segments = 1);
  Lease await_lease();
  Lease lease(std::uint32_t segments = 1);
  /// Fills the lease, and returns the message that would submit it.
  [[nodiscard]] ipc::SubmitPartition write(const Lease& lease, std::uint32_t partition) const;
  /// Leases, writes, lets go and submits.
  void submit(std::uint32_t partition);
  /// Until the result. Throws the job's Failure.
  ipc::Outcome finish();
  /// Until the agent gives a reason with this in it.
  std::string await_waiting(const std::string& part);

  ipc::Connection connection;
  std::uint64_t id = 0;
  Priority priority = Priority::infer;

 private:
  ipc::Received receive();

  ipc::Job job_;
  ipc::Outcome outcome_;
  Strings reasons_;
};

/// The ids of the ended jobs, in the order of their ends.
std::vector<std::uint64_t> ended_jobs(const Snapshot& snapshot);
std::size_t count_segments(const Snapshot& snapshot, const std::string& state);
Strings loaded_srs(const Snapshot& snapshot);
bool has_fallback(const Snapshot& snapshot, const std::string& kind);

}  // namespace sealant::test
