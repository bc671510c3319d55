#include "prover/filecoin/generator.h"

#include <algorithm>
#include <atomic>
#include <format>
#include <map>
#include <mutex>
#include <utility>

#include "io/base/error.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "prover/filecoin/synthesis.h"
#include "prover/filecoin/vanilla/bincode.h"
#include "prover/filecoin/vanilla/commit_phase1.h"

namespace sealant::filecoin {
namespace {

Fr public_element(const std::optional<Bytes32>& bytes, Kind kind, std::string_view name) {
  if (!bytes) {
    throw Error(Code::bad_argument, std::format("A {} needs its {}.", title(kind), name));
  }
  const std::optional<Fr> value = element_of(*bytes);
  if (!value) {
    throw Error(
        Code::bad_argument,
        std::format("The {} {} is not an element of the field. Give its 32 bytes as Filecoin "
                    "stores them{}.",
                    name, to_hex(bytes->data(), bytes->size()),
                    kind == Kind::snap ? "" : ", with the last one's top two bits cleared"));
  }
  return *value;
}

/// Without their partitions.
SnapProofs snap_commitments(const Statement& statement) {
  return {public_element(statement.comm_r_old, Kind::snap, "comm_r_old"),
          public_element(statement.comm_d_new, Kind::snap, "comm_d_new"),
          public_element(statement.comm_r_new, Kind::snap, "comm_r_new")};
}

/// Completes the statement from a wrapper.
PorepProofs read_porep(const ProofType& type, Statement& statement,
                       std::span<const std::byte> vanilla) {
  CommitPhase1Reader reader(vanilla);
  if (!statement.prover_id) statement.prover_id = reader.statement().prover_id;
  if (!statement.sector) statement.sector = reader.statement().sector;
  if (reader.statement().registered_proof != type.registered) {
    throw Error(Code::vanilla_invalid,
                std::format("The commit phase 1 is of a {}, but the job is for a {}.",
                            proof_type(Kind::porep, reader.statement().registered_proof).name(),
                            type.name()));
  }
  return std::move(reader).read();
}

std::optional<std::uint64_t> miner_in(const Statement& statement) {
  return statement.prover_id ? miner_of(*statement.prover_id) : std::nullopt;
}

/// "PoRep of sector 7 of f01000"
std::string subject_of(const Statement& statement) {
  std::string text(title(statement.kind));
  if (statement.sector) text += std::format(" of sector {}", *statement.sector);
  if (const auto miner = miner_in(statement)) text += std::format(" of f0{}", *miner);
  return text;
}

/// Runs `work`, and puts the subject in front of its error.
void naming(const Statement& statement, const auto& work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error(error.code(), std::format("{}: {}", subject_of(statement), error.what()),
                error.faulty_sectors());
  }
}

}  // namespace

ProofType checked_type(const Statement& statement) {
  if (std::ranges::find(kKinds, statement.kind) == kKinds.end()) {
    throw Error(Code::bad_argument, "The job names no kind of proof that this version knows.");
  }
  if (statement.kind == Kind::snap) {
    snap_commitments(statement);
  } else if (statement.kind != Kind::porep) {
    public_element(statement.randomness, statement.kind, "randomness");
  }
  return proof_type(statement.kind, statement.registered_proof);
}

std::uint64_t reading_bytes(Kind kind, std::uint64_t input_bytes) {
  // JSON's parser keeps four bytes for each token, and a token can be one byte.
  return (input_bytes * (kind == Kind::porep ? 7 : 3)) + kMiB;
}

witness::Shape shape_of(const Circuit& circuit) { return plan_of(circuit).shape(); }

std::uint64_t extents_of(const Circuit& circuit, std::size_t extent_bytes) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::size_t>, std::uint64_t> known;
  const std::pair key(circuit.name(), extent_bytes);
  if (const std::scoped_lock lock(mutex); known.contains(key)) return known[key];
  const std::uint64_t extents = count_extents(circuit, extent_bytes);
  const std::scoped_lock lock(mutex);
  return known[key] = extents;
}

struct Generator::Checked {
  ProofType type;
  Statement statement;
  ChallengeRule rule;
  mutable std::atomic<Scope> scope;  ///< Of the widest check that they have passed.
  VanillaProofs proofs;
  PublicInputs inputs;
  std::uint64_t memory_bytes = 0;

  void check_all(const std::stop_token& stop) const {
    if (scope == Scope::all) return;
    naming(statement, [&] { check(type, statement, proofs, stop, rule); });
    scope = Scope::all;
  }
};

Generator::Generator(const Statement& statement, std::span<const std::byte> vanilla,
                     const std::stop_token& stop, ChallengeRule rule, Scope scope) {
  auto job = std::make_unique<Checked>(checked_type(statement), statement, rule, scope);
  naming(job->statement, [&] {
    if (vanilla.size() > kMaxVanillaBytes) {
      throw Error(Code::limit_exceeded,
                  std::format("The vanilla proofs have {}, and the limit is {}.",
                              format_bytes(vanilla.size()), format_bytes(kMaxVanillaBytes)));
    }
    if (statement.kind == Kind::porep) {
      job->proofs = read_porep(job->type, job->statement, vanilla);
    } else if (statement.kind == Kind::snap) {
      SnapProofs proofs = snap_commitments(statement);
      proofs.partitions = read_snap_partitions(job->type, vanilla);
      job->proofs = std::move(proofs);
    } else {
      job->proofs = read_post_proofs(job->type, vanilla);
    }
    job->inputs = check(job->type, job->statement, job->proofs, stop, rule, scope);
  });
  // An element takes 32 bytes here and in bincode, and at least 66 in JSON.
  job->memory_bytes = statement.kind == Kind::porep ? vanilla.size() / 2 : vanilla.size() * 5 / 4;
  checked_ = std::move(job);
}

Generator Generator::of(const Statement& statement, std::vector<std::byte> vanilla) {
  const std::size_t size = vanilla.size();
  vanilla.resize(size + kVanillaPadding);
  return {statement, std::span(vanilla).first(size)};
}

Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

const ProofType& Generator::type() const { return checked_->type; }

std::uint32_t Generator::partitions() const {
  return static_cast<std::uint32_t>(checked_->inputs.size());
}

std::optional<std::uint64_t> Generator::miner() const { return miner_in(checked_->statement); }

std::optional<std::uint64_t> Generator::sector() const {
  const auto* post = std::get_if<PostProofs>(&checked_->proofs);
  if (post != nullptr && post->sectors.size() == 1) return post->sectors[0].sector;
  return checked_->statement.sector;
}

bool Generator::is_replica_id_checked() const {
  const Statement& statement = checked_->statement;
  return statement.kind == Kind::porep && statement.prover_id && statement.sector;
}

std::span<const Fr> Generator::inputs(std::uint32_t partition) const {
  return checked_->inputs.at(partition);
}

std::uint64_t Generator::memory_bytes() const { return checked_->memory_bytes; }

void Generator::write(std::uint32_t partition, witness::Writer& writer,
                      const std::stop_token& stop) const {
  const Checked& job = *checked_;
  if (partition != 0) job.check_all(stop);
  if (synthesize(job.type.circuit, job.proofs, partition, inputs(partition), writer, stop)) return;
  job.check_all(stop);
  throw Error(Code::internal,
              std::format("{}: its paths hold, but not in the circuit. Test this machine's memory.",
                          subject_of(job.statement)));
}

}  // namespace sealant::filecoin
