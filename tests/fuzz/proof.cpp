// Proofs and public inputs. What is accepted has one canonical form.
#include <algorithm>

#include "fuzz.h"
#include "prover/field.h"
#include "prover/formats.h"

void sealant::test::fuzz(std::string_view input) {
  using namespace prover;
  ProofBytes bytes;
  if (accepts([&] { bytes = parse_proof(input, "file"); })) {
    const std::optional<Proof> proof = decompress(bytes);
    require(!proof || compress(*proof) == bytes, "only canonical points decompress");
  }
  std::vector<Fr> inputs;
  if (accepts([&] { inputs = parse_inputs(input, "file"); })) {
    require(std::ranges::equal(parse_inputs(format_inputs(inputs), "file"), inputs,
                               [](const Fr& x, const Fr& y) { return is_reduced(x) && x == y; }),
            "inputs survive a round trip");
  }
}
