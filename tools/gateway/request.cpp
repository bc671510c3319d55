#include "tools/gateway/request.h"

#include <algorithm>
#include <cstring>
#include <format>

#include "io/base/error.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "proving.pb.h"

namespace sealant::gateway {
namespace {

using cuzk::v1::SubmitProofRequest;
using filecoin::Kind;

/// What stands before the 32 bytes in a commitment's CID: version, codec, hash function, length.
constexpr std::string_view kSealedCid = "\x01\x82\xe2\x03\x81\xe8\x02\x20";
constexpr std::string_view kUnsealedCid = "\x01\x81\xe2\x03\x92\x20\x20";

[[noreturn]] void refuse(const std::string& why) { throw Error(Code::bad_argument, why); }

filecoin::Bytes32 read_32(std::string_view field, std::string_view bytes,
                          std::string_view cid_prefix = {}) {
  filecoin::Bytes32 value{};
  if (bytes.size() == cid_prefix.size() + value.size() && bytes.starts_with(cid_prefix)) {
    bytes.remove_prefix(cid_prefix.size());
  }
  if (bytes.size() != value.size()) {
    refuse(std::format("{} has {} bytes, and must have 32.", field, bytes.size()));
  }
  std::memcpy(value.data(), bytes.data(), value.size());
  return value;
}

filecoin::ProofType read_type(const SubmitProofRequest& message) {
  const int number = message.proof_kind();
  if (number < SubmitProofRequest::POREP || number > SubmitProofRequest::WINNING) {
    refuse(std::format(
        "proof_kind is {}. Give 1 (PoRep), 2 (SnapDeals), 3 (WindowPoSt) or 4 (WinningPoSt).",
        number));
  }
  const auto type = filecoin::proof_type(static_cast<Kind>(number), message.registered_proof());
  if (type.variant == filecoin::Variant::non_interactive) {
    refuse(type.name() +
           " is non-interactive PoRep, which this protocol cannot carry. Build filecoin-ffi with "
           "sealant-proofs-api to prove it: see docs/curio.md.");
  }
  if (message.sector_size() != 0 && message.sector_size() != type.circuit.size->bytes()) {
    refuse(std::format("sector_size is {}, but registered_proof {} is {}.", message.sector_size(),
                       type.registered, type.name()));
  }
  return type;
}

std::vector<std::string_view> read_vanilla_proofs(const SubmitProofRequest& message, Kind kind) {
  std::vector<std::string_view> proofs(message.vanilla_proofs().begin(),
                                       message.vanilla_proofs().end());
  if (!message.vanilla_proof().empty()) {
    if (!proofs.empty()) refuse("Both vanilla_proof and vanilla_proofs are set. Set one of them.");
    for (const std::string_view chunk : message.vanilla_proof().Chunks()) proofs.push_back(chunk);
  }
  if (proofs.empty()) {
    refuse(std::format("A {} request needs {}.", title(kind),
                       kind == Kind::porep ? "vanilla_proof" : "vanilla_proofs"));
  }
  // The agent gets them back to back, so a sector without a proof would vanish unnoticed.
  const auto empty = std::ranges::find_if(proofs, &std::string_view::empty);
  if (empty != proofs.end()) {
    refuse(std::format("vanilla_proofs[{}] is empty.", empty - proofs.begin()));
  }
  return proofs;
}

}  // namespace

ProofRequest read_request(const SubmitProofRequest& message) {
  const filecoin::ProofType type = read_type(message);
  const Kind kind = type.circuit.kind;
  filecoin::Statement statement{.kind = kind, .registered_proof = type.registered};
  // An unset field reads as zero, which is no miner's number.
  if (message.miner_id() != 0) statement.prover_id = filecoin::prover_id_of(message.miner_id());
  if (kind == Kind::porep || kind == Kind::snap) {
    statement.sector = message.sector_number();
  } else {
    statement.randomness = read_32("randomness", message.randomness());
  }
  if (kind == Kind::window) statement.first_partition = message.partition_index();
  if (kind == Kind::snap) {
    statement.comm_r_old = read_32("comm_r_old", message.comm_r_old(), kSealedCid);
    statement.comm_r_new = read_32("comm_r_new", message.comm_r_new(), kSealedCid);
    statement.comm_d_new = read_32("comm_d_new", message.comm_d_new(), kUnsealedCid);
  }
  return {statement, read_vanilla_proofs(message, kind),
          std::format("{} \"{}\"", type.circuit.name(), printable(message.request_id(), 80))};
}

filecoin::Circuit read_circuit(const std::string& id) {
  std::string name = lower_case(trimmed(id));
  if (name.starts_with("wpost-")) name.replace(0, name.find('-'), filecoin::name(Kind::window));
  if (const auto circuit = filecoin::find_circuit(name)) return *circuit;
  refuse(
      std::format("\"{}\" is no circuit. Give one such as porep-32g, snap-32g, window-32g or "
                  "winning-32g.",
                  printable(id, 80)));
}

}  // namespace sealant::gateway
