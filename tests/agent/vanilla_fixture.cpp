#include "tests/agent/vanilla_fixture.h"

#include <fcntl.h>
#include <sys/file.h>

#include <bit>

#include "io/digest.h"
#include "ipc/sealed_file.h"
#include "prover/filecoin/testing/test_parameters.h"
#include "prover/filecoin/vanilla/check.h"

namespace sealant::test {
namespace {

filecoin::Circuit circuit_of(Kind kind) { return {kind, filecoin::kSectorSizes.data()}; }

}  // namespace

std::filesystem::path test_parameters(Kind kind) {
  const char* chosen = std::getenv("SEALANT_TEST_PARAMS");
  const std::filesystem::path folder =
      chosen != nullptr
          ? chosen
          : std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../test-params";
  const bool large = kind == Kind::porep || kind == Kind::snap;
  if (large && chosen == nullptr && backend() == "cpu") {
    SKIP("it takes minutes on a CPU: set SEALANT_TEST_PARAMS to a folder for its parameters");
  }
  // Tests run side by side. A second writer would replace the file under the first one's agent.
  create_directories(folder);
  const Fd turn = open_file(folder, O_RDONLY | O_DIRECTORY);
  REQUIRE(flock(turn.get(), LOCK_EX) == 0);
  return absolute(
      filecoin::write_test_parameters(circuit_of(kind), *prover::make_cpu_platform(), folder));
}

void list_digest(const Agent& agent, const std::string& name, const std::string& digest) {
  const std::filesystem::path path = agent.file("parameters.json");
  io::Manifest manifest = exists(path) ? io::read_manifest(io::File(path)) : io::Manifest();
  manifest[name] = digest;
  std::string json;
  for (const auto& [file, listed] : manifest) {
    json += (json.empty() ? "{\"" : ",\"") + file + R"(": {"digest": ")" + listed + "\"}";
  }
  write_file(agent.file("parameters.new"), json + "}");
  rename(agent.file("parameters.new"), path);
}

VanillaFixture::VanillaFixture(Kind kind, const filecoin::Fabrication& options)
    : type(filecoin::proof_type(circuit_of(kind))), made(filecoin::fabricate(type, options)) {}

void VanillaFixture::install(const Agent& agent) const {
  const std::filesystem::path params = test_parameters(type.circuit.kind);
  list_digest(agent, params.filename().replace_extension("vk"), io::key_digest(io::File(params)));
  create_symlink(params, agent.file(type.circuit.file_name()));
}

std::string VanillaFixture::bytes() const {
  const std::vector<std::byte> proofs = made.encoded().proofs;
  return {reinterpret_cast<const char*>(proofs.data()), proofs.size()};
}

ipc::VanillaJob VanillaFixture::job() const { return job(bytes()); }

ipc::VanillaJob VanillaFixture::job(std::string_view proofs) const {
  return {.statement = made.statement,
          .proofs = std::make_shared<Fd>(ipc::make_sealed_file({&proofs, 1})),
          .r = std::bit_cast<witness::Scalar>(prover::from_integer(2)),
          .s = std::bit_cast<witness::Scalar>(prover::from_integer(3))};
}

void VanillaFixture::check(const ipc::Outcome& outcome) const {
  const io::File file(test_parameters(type.circuit.kind));
  const prover::VerifyingKey key = prover::load_verifying_key(file.fd(), file.label());
  const filecoin::PublicInputs inputs = filecoin::check(type, made.statement, made.proofs, {});
  REQUIRE(outcome.proofs.size() == inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<prover::Proof> proof = prover::decompress(outcome.proofs[i].compressed);
    REQUIRE(proof);
    CHECK(prover::verify(key, *proof, std::span(inputs[i]).subspan(1)));
  }
}

std::future<ipc::Outcome> prove_async(const Agent& agent, const ipc::VanillaJob& job) {
  return std::async(std::launch::async, [&agent, job] {
    const Nanoseconds end = monotonic_ns() + (3600 * kSecond);
    return agent.client("vanilla").prove_vanilla(job, [end](const ipc::JobProgress&) {
      if (monotonic_ns() > end) throw std::runtime_error("the agent did not answer in time");
    });
  });
}

}  // namespace sealant::test
