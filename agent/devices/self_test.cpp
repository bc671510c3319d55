#include "agent/devices/self_test.h"

#include <sys/mman.h>

#include <optional>
#include <utility>

#include "io/base/system.h"
#include "prover/groth16.h"
#include "prover/setup/setup.h"
#include "prover/setup/synthetic.h"

namespace sealant::agent {
namespace {

constexpr unsigned kLogDomain = 7;

/// Bits and full-width values take different kernels, so it has both.
prover::setup::Circuit mixed_circuit() {
  using namespace prover::setup;
  CircuitShape shape = scaled(filecoin_shape("porep"), kLogDomain);
  shape.full_width_share = 0.25;
  return synthetic_circuit(shape);
}

/// Made on the CPU and loaded like any other, so that it owes nothing to the device under test.
std::shared_ptr<const prover::Srs> load_test_srs(const prover::setup::Circuit& circuit,
                                                 prover::Platform& platform) {
  const std::string label = "the self-test's SRS";
  const Fd file(memfd_create("sealant-self-test", MFD_CLOEXEC));
  if (!file) throw system_error("cannot make " + label);
  prover::setup::write_params(circuit, *prover::make_cpu_platform(), file.get(), label);
  return prover::load_srs(file.get(), label, platform);
}

class OnePartition final : public prover::Feed {
 public:
  explicit OnePartition(const prover::Partition& partition) : waiting_(&partition) {}

  const prover::Partition* next() override { return std::exchange(waiting_, nullptr); }
  void finished(const prover::Partition& /*partition*/, const prover::QuerySums& result) override {
    sums = result;
  }
  void failed(const prover::Partition& /*partition*/, const Error& /*error*/) override {}

  std::optional<prover::QuerySums> sums;

 private:
  const prover::Partition* waiting_;
};

}  // namespace

SelfTest::SelfTest(prover::Platform& platform)
    : circuit_(mixed_circuit()),
      srs_(load_test_srs(circuit_, platform)),
      witness_(circuit_.assignment(1).source()),
      pin_(platform.pin(witness_.memory())) {}

void SelfTest::run(prover::Backend& backend) const {
  const prover::Partition partition = prover::make_partition(srs_->sizes, witness_.view(), nullptr);
  OnePartition feed(partition);
  backend.prove(*srs_, feed);
  backend.forget();

  // With r = 0 the sum over B's G1 query would not reach the proof.
  const prover::Fr& one = partition.inputs.front();
  if (!feed.sums || !prover::verify(srs_->vk, prover::assemble(srs_->vk, *feed.sums, one, one),
                                    std::span(partition.inputs).subspan(1))) {
    throw Error(Code::device_failed,
                "it failed its self-test proof: check the card's cooling, clocks and memory");
  }
}

}  // namespace sealant::agent
