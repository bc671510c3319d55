// Vanilla proofs, as a client's job and as a file. The first byte chooses the proof type.
#include <span>
#include <vector>

#include "fuzz.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/testing/fabricate.h"

void sealant::test::fuzz(std::string_view input) {
  using namespace filecoin;
  if (input.empty()) return;
  const auto choice = static_cast<std::uint8_t>(input[0]);
  const Kind kind = kKinds.at(choice % kKinds.size());
  const auto text = std::as_bytes(std::span(input.substr(1)));
  const std::vector<std::byte> bytes(text.begin(), text.end());

  // The public values of `gen-vanilla`, so that its files reach the checks of every path.
  static const auto statements = [] {
    std::vector<Statement> list;
    list.reserve(kKinds.size());
    for (const Kind each : kKinds)
      list.push_back(fabricate(proof_type({each, kSectorSizes.data()})).statement);
    return list;
  }();
  Statement statement = statements[choice % kKinds.size()];
  statement.registered_proof += std::uint32_t(choice / kKinds.size() % kSectorSizes.size());
  const auto read = [](const VanillaInput& job) {
    require(Generator::of(job.statement, job.proofs).partitions() > 0, "a proof has a partition");
  };
  accepts([&] { read({statement, bytes}); });
  accepts([&] { read(read_vanilla_file(kind, bytes)); });
}
