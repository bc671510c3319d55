// From a caller's request to what the agent is asked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ipc/statement.h"
#include "prover/filecoin/facts.h"

namespace cuzk::v1 {
class SubmitProofRequest;
}

namespace sealant::gateway {

struct ProofRequest {
  filecoin::Statement statement;
  std::vector<std::string_view> vanilla_proofs;  ///< Pieces of the message, back to back.
  std::string label;                             ///< For the log.
};

/// Checks what the agent cannot: the fields that it never sees. Throws bad_argument.
ProofRequest read_request(const cuzk::v1::SubmitProofRequest& message);

/// By Sealant's name or by cuzk's, which calls WindowPoSt "wpost". Throws bad_argument.
filecoin::Circuit read_circuit(const std::string& id);

}  // namespace sealant::gateway
