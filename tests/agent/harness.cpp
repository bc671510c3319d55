#include "tests/agent/harness.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <csignal>

#include "io/base/text.h"
#include "ipc/runtime_dir.h"
#include "ipc/witness/file.h"
#include "prover/field.h"
#include "prover/setup/setup.h"
#include "tests/support/circuits.h"

namespace sealant::test {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::uint64_t kPatienceNs = 600'000'000'000;
#else
constexpr std::uint64_t kPatienceNs = 120'000'000'000;
#endif

witness::Scalar scalar(int value) {
  return std::bit_cast<witness::Scalar>(prover::from_integer(value));
}

/// Gives up a wait that would otherwise hang the test.
std::function<void()> impatient() {
  return [end = monotonic_ns() + kPatienceNs] {
    if (monotonic_ns() > end) throw std::runtime_error("the agent did not answer in time");
  };
}

}  // namespace

std::string backend() {
  const char* chosen = std::getenv("SEALANT_TEST_BACKEND");
  return chosen != nullptr ? chosen : "cpu";
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

void check_refused(const std::function<void()>& action, Code code, const std::string& part) {
  try {
    action();
    FAIL_CHECK("no error, where " << name(code) << " was expected");
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.code() == code);
    CHECK(has(error.what(), part));
  }
}

Fixture::Fixture(const std::filesystem::path& params, std::uint32_t values, std::uint64_t secret)
    : Fixture(params, mixed_circuit(values), secret) {}

Fixture::Fixture(const std::filesystem::path& params, prover::setup::Circuit circuit,
                 std::uint64_t secret)
    : params_(params), circuit_(std::move(circuit)) {
  const Fd fd = open_file(params_, O_RDWR | O_CREAT, 0644);
  prover::setup::write_params(circuit_, *prover::make_cpu_platform(), fd.get(), params_, {secret});
  key_ = prover::load_verifying_key(fd.get(), params_);
}

const prover::setup::Assignment& Fixture::witness(std::uint32_t index) {
  if (!witnesses_.contains(index)) witnesses_[index] = circuit_.assignment(index + 1);
  return witnesses_[index];
}

std::string Fixture::witness_file(std::uint32_t index) {
  std::string path = params_ + "." + std::to_string(index) + ".witness";
  if (!std::filesystem::exists(path)) witness::write_file(path, witness(index).source());
  return path;
}

const ProofBytes& Fixture::proof(std::uint32_t index) {
  if (!proofs_.contains(index)) {
    proofs_[index] =
        prover::compress(prover::assemble(key_, expected_sums(key_, witness(index)),
                                          prover::from_integer(2), prover::from_integer(3)));
  }
  return proofs_[index];
}

std::string Fixture::proof_hex(std::uint32_t index) {
  return to_hex(proof(index).data(), sizeof(ProofBytes));
}

ipc::Job Fixture::job(std::uint32_t partitions, Priority priority) {
  ipc::Job job{params_, {}, priority};
  for (std::uint32_t i = 0; i < partitions; ++i) {
    job.partitions.push_back({witness(i).source(), scalar(2), scalar(3)});
  }
  return job;
}

void Fixture::check(const ipc::Outcome& outcome) {
  REQUIRE_FALSE(outcome.proofs.empty());
  for (std::uint32_t i = 0; i < outcome.proofs.size(); ++i) {
    CHECK(to_hex(outcome.proofs[i].compressed.data(), sizeof(ProofBytes)) == proof_hex(i));
  }
}

Agent::Agent(Unstarted /*tag*/, const Strings& arguments, Kind kind) {
  chmod(folder_.path().c_str(), 0755);
  std::filesystem::create_directory(file("faults"));
  launch.program = kind == Kind::real ? "sealantd" : "sealantd_faulty";
  launch.arguments = arguments;
  launch.variables = {"SEALANT_RUNTIME_DIR=" + runtime_dir(),
                      "SEALANT_PARAMS_DIR=" + folder_.path().string(),
                      "SEALANT_TEST_FAULTS=" + file("faults").string(),
                      "SEALANT_BACKEND=" + backend(),
                      "SEALANT_GPU_MEMORY=6GiB",
                      "SEALANT_POOL_SIZE=16MiB",
                      "SEALANT_SEGMENT_SIZE=1MiB",
                      "SEALANT_HUGE_PAGES=off"};
  launch.output = file("agent.log");
}

Agent::Agent(const Strings& arguments, Kind kind) : Agent(Unstarted{}, arguments, kind) { start(); }

Agent::~Agent() {
  if (!process_ || std::uncaught_exceptions() != 0 || process_->status()) return;
  std::filesystem::remove_all(file("faults"));
  process_->signal(SIGTERM);
  process_->signal(SIGINT);
  const int status = process_->wait();
  INFO(log());
  CHECK(status == 0);
}

void Agent::start() {
  spawn();
  await([this](const Snapshot& now) { return now.pid == process_->pid() && now.ready; });
}

void Agent::kill() {
  process_->signal(SIGKILL);
  REQUIRE(process_->wait() == 128 + SIGKILL);
}

ipc::queue::Report Agent::report() const {
  return ipc::queue::read(ipc::queue_path(runtime_dir()));
}

Snapshot Agent::status() {
  return await([](const Snapshot&) { return true; });
}

Snapshot Agent::await(const std::function<bool(const Snapshot&)>& condition) {
  const std::uint64_t start = monotonic_ns();
  Snapshot snapshot;
  bool met = false;
  static_cast<void>(eventually([&] {
    if (std::filesystem::exists(ipc::queue_path(runtime_dir()))) snapshot = report().snapshot;
    met = snapshot.taken_at_ns > start && condition(snapshot);
    return met || process_->status();
  }));
  if (!met) FAIL("the agent never came to the awaited state. Its log:\n" << log());
  return snapshot;
}

Snapshot Agent::await_idle() {
  return await([](const Snapshot& now) {
    return now.jobs.empty() && count_segments(now, "free") == now.segments.size();
  });
}

void Agent::await_log(const std::string& part) {
  static_cast<void>(eventually([&] { return has(log(), part) || process_->status(); }));
  INFO(log());
  REQUIRE(has(log(), part));
}

ipc::Client Agent::client(const std::string& name) const {
  return ipc::Client({runtime_dir(), name, kPatienceNs / 1'000'000, 1});
}

std::future<ipc::Outcome> Agent::prove_async(const ipc::Job& job, const std::string& name) const {
  return std::async(std::launch::async, [this, job, name] {
    return client(name).prove(job, [tick = impatient()](const ipc::JobProgress&) { tick(); });
  });
}

Launch Agent::prove_command(Fixture& circuit, std::uint32_t partitions,
                            const std::string& name) const {
  Launch command{"sealant",
                 {"prove", "--runtime-dir", runtime_dir(), "--params", circuit.params(), "-r", "2",
                  "-s", "3", "--name", name, "--threads", "1"},
                 {"SEALANT_RECONNECT_TIMEOUT=120s"},
                 file(name + ".out")};
  for (std::uint32_t i = 0; i < partitions; ++i)
    command.arguments.push_back(circuit.witness_file(i));
  return command;
}

void Agent::inject(const std::string& fault, int times) const {
  write_file(file("faults") / fault, std::to_string(times));
}

void Agent::clear(const std::string& fault) const {
  std::filesystem::remove(file("faults") / fault);
}

void Agent::await_held(const std::string& point) {
  const bool held =
      eventually([&] { return std::filesystem::remove(file("faults") / ("reached." + point)); });
  INFO(log());
  REQUIRE(held);
}

void ManualJob::Lease::let_go() {
  descriptors.clear();
  mappings.clear();
}

ManualJob::ManualJob(const Agent& agent, const std::string& name)
    : connection(agent.runtime_dir(), name, impatient()) {}

ManualJob::ManualJob(const Agent& agent, const ipc::Job& job, const std::string& name)
    : ManualJob(agent, name) {
  open(job);
}

void ManualJob::open(const ipc::Job& job) {
  job_ = job;
  outcome_.proofs.resize(job.partitions.size());
  const ipc::NamedSrs srs = ipc::name_srs(job.srs);
  const auto opened = connection.call<ipc::JobOpened>(
      ipc::OpenJob{srs.ref, static_cast<std::uint32_t>(job.partitions.size()), job.priority,
                   job.deadline_ms},
      srs.descriptors());
  id = opened.job_id;
  priority = opened.priority;
}

ipc::Received ManualJob::receive() {
  ipc::Received received = connection.receive();
  if (const auto* proved = std::get_if<ipc::PartitionProved>(&received.packet.body)) {
    outcome_.proofs.at(proved->partition) = {proved->affine, proved->compressed};
  }
  if (const auto* waiting = std::get_if<ipc::Waiting>(&received.packet.body)) {
    reasons_.push_back(waiting->reason);
  }
  return received;
}

void ManualJob::request(std::uint32_t segments) {
  connection.send(ipc::RequestLease{id, segments});
}

ManualJob::Lease ManualJob::await_lease() {
  Lease lease;
  while (true) {
    ipc::Received received = receive();
    const auto* grant = std::get_if<ipc::LeaseGranted>(&received.packet.body);
    if (grant == nullptr) continue;
    lease.id = grant->lease_id;
    for (Fd& fd : received.descriptors) {
      lease.mappings.emplace_back(fd.get(), connection.welcome().segment_bytes,
                                  Mapping::Access::write, "a segment");
      lease.descriptors.push_back(std::move(fd));
    }
    if (lease.mappings.size() == grant->total) return lease;
  }
}

ManualJob::Lease ManualJob::lease(std::uint32_t segments) {
  request(segments);
  return await_lease();
}

ipc::SubmitPartition ManualJob::write(const Lease& lease, std::uint32_t partition) const {
  std::vector<std::byte*> extents;
  extents.reserve(lease.mappings.size());
  for (const Mapping& mapping : lease.mappings) extents.push_back(mapping.bytes().data());
  const ipc::Partition& given = job_.partitions.at(partition);
  const auto& source = std::get<witness::Source>(given.witness);
  witness::ExtentWriter writer(extents, connection.welcome().segment_bytes);
  writer.append(source, 1);
  REQUIRE_FALSE(writer.overflowed());
  return {id, partition, lease.id, writer.used_bytes(), source.shape(), *given.r, *given.s};
}

void ManualJob::submit(std::uint32_t partition) {
  const ipc::SubmitPartition message = write(lease(), partition);
  connection.send(message);
}

ipc::Outcome ManualJob::finish() {
  while (!std::holds_alternative<ipc::JobResult>(receive().packet.body)) {
  }
  return outcome_;
}

std::string ManualJob::await_waiting(const std::string& part) {
  while (reasons_.empty() || !has(reasons_.back(), part)) {
    REQUIRE(std::holds_alternative<ipc::Waiting>(receive().packet.body));
  }
  return reasons_.back();
}

std::vector<std::uint64_t> ended_jobs(const Snapshot& snapshot) {
  std::vector<std::uint64_t> ids;
  ids.reserve(snapshot.recent_jobs.size());
  for (const ipc::queue::Job& job : snapshot.recent_jobs) ids.push_back(job.id);
  return ids;
}

std::size_t count_segments(const Snapshot& snapshot, const std::string& state) {
  return std::ranges::count(snapshot.segments, state, &ipc::queue::Segment::state);
}

Strings loaded_srs(const Snapshot& snapshot) {
  Strings names;
  for (const ipc::queue::Srs& srs : snapshot.srs) {
    if (srs.state == "loaded") names.push_back(srs.name);
  }
  std::ranges::sort(names);
  return names;
}

bool has_fallback(const Snapshot& snapshot, const std::string& kind) {
  return std::ranges::count(snapshot.fallbacks, kind, &ipc::queue::Fallback::kind) == 1;
}

}  // namespace sealant::test
