#include "tools/cli/bench_proofs.h"

#include <array>
#include <utility>

#include "io/base/system.h"
#include "prover/field.h"
#include "prover/groth16.h"
#include "prover/parallel.h"
#include "prover/setup/setup.h"

namespace sealant::cli {
namespace {

using prover::Partition;

constexpr std::size_t kExtentBytes = std::size_t{64} << 20;

double seconds_since(std::uint64_t start_ns) {
  return static_cast<double>(monotonic_ns() - start_ns) / 1e9;
}

class TimingFeed : public prover::Feed {
 public:
  explicit TimingFeed(std::span<const Partition> partitions) : waiting_(partitions) {}

  const Partition* next() override {
    if (waiting_.empty()) return nullptr;
    return &std::exchange(waiting_, waiting_.subspan(1)).front();
  }

  void entered(prover::Phase phase, std::span<const Partition* const> /*partitions*/) override {
    constexpr std::array kNames{"bases", "disk",  "upload",  "witness_msm",
                                "ntt",   "h_msm", "bit_sums"};
    close_phase();
    phase_ = kNames[static_cast<std::size_t>(phase)];
  }

  void finished(const Partition& partition, const prover::QuerySums& result) override {
    close_phase();
    sums.emplace_back(&partition, result);
  }

  void failed(const Partition& /*partition*/, const Error& error) override { throw error; }

  std::map<std::string, double> phases;
  std::vector<std::pair<const Partition*, prover::QuerySums>> sums;

 private:
  void close_phase() {
    phases[phase_] += seconds_since(since_ns_);
    since_ns_ = monotonic_ns();
  }

  std::span<const Partition> waiting_;
  const char* phase_ = "upload";
  std::uint64_t since_ns_ = monotonic_ns();
};

}  // namespace

ProofBench::ProofBench(prover::Platform& platform, const prover::setup::Circuit& circuit,
                       std::uint32_t partitions)
    : platform_(platform) {
  srs_ = make_srs(circuit, platform);
  // Room for raw values, with slack at each extent's end. Only what is written takes memory.
  const std::size_t values = (std::size_t{3} * circuit.shape().rows) + circuit.shape().aux;
  const std::size_t extents = (values * 36 / kExtentBytes) + 2;
  for (std::uint32_t seed = 1; seed <= partitions; ++seed) {
    const std::span<std::byte> memory = witnesses_.emplace_back(extents * kExtentBytes).bytes();
    std::vector<std::byte*> starts(extents);
    for (std::size_t i = 0; i < extents; ++i) starts[i] = &memory[i * kExtentBytes];
    witness::ExtentWriter writer(starts, kExtentBytes);
    circuit.write_witness(seed, writer);
    std::vector<witness::Extent> used;
    for (std::size_t i = 0; i < extents && writer.used_bytes()[i] != 0; ++i) {
      used.emplace_back(starts[i], writer.used_bytes()[i]);
      pins_.push_back(platform.pin({starts[i], kExtentBytes}));
    }
    partitions_.push_back(
        make_partition(srs_->sizes, {circuit.shape(), std::move(used)}, circuit.densities()));
  }
}

ProofTiming ProofBench::run(std::span<const Partition> partitions, std::uint64_t budget_bytes,
                            bool yielding) const {
  ProofTiming timing;
  const auto backend = platform_.open({platform_.devices().front().id, budget_bytes});
  if (!yielding) cuda::stop_yielding(*backend);
  std::uint64_t start_ns = monotonic_ns();
  backend->make_resident(*srs_);
  timing.upload_seconds = seconds_since(start_ns);
  timing.memory = backend->memory();
  TimingFeed warm_up(partitions.first(1));
  backend->prove(*srs_, warm_up);

  start_ns = monotonic_ns();
  TimingFeed feed(partitions);
  timing.profile = cuda::profile_kernels(*backend, [&] { backend->prove(*srs_, feed); });
  timing.seconds = seconds_since(start_ns);
  timing.phases = feed.phases;

  std::size_t valid = 0;
  for (const auto& [partition, sums] : feed.sums) {
    const prover::Proof proof =
        assemble(srs_->vk, sums, prover::from_integer(2), prover::from_integer(3));
    valid += verify(srs_->vk, proof, std::span(partition->inputs).subspan(1)) ? 1 : 0;
  }
  if (valid != partitions.size()) {
    throw Error(Code::proof_check_failed,
                "only " + std::to_string(valid) + " of " + std::to_string(partitions.size()) +
                    " proofs of a valid circuit verify. Check the card's clocks and cooling.");
  }
  return timing;
}

}  // namespace sealant::cli
