// From Filecoin's vanilla proofs to the witnesses of its circuits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "ipc/statement.h"
#include "ipc/witness/format.h"
#include "ipc/witness/writer.h"
#include "prover/filecoin/facts.h"
#include "prover/filecoin/vanilla/check.h"

namespace sealant::filecoin {

/// Above a wrapped non-interactive PoRep, which has 649 MB.
inline constexpr std::uint64_t kMaxVanillaBytes = std::uint64_t{1} << 30;
/// The JSON parser may read this far past the end of its input.
inline constexpr std::size_t kVanillaPadding = 64;

/// The proof type of a statement. Throws bad_argument if it is unknown, or if a public value that
/// the type needs is missing or is no field element.
ProofType checked_type(const Statement& statement);

/// The most memory that making a Generator takes, with the input itself.
std::uint64_t reading_bytes(Kind kind, std::uint64_t input_bytes);

/// The first call of either for a circuit runs it once, for up to a second. Later ones are instant.
witness::Shape shape_of(const Circuit& circuit);
/// How many extents hold the witness of any partition, through a witness::ExtentWriter.
std::uint64_t extents_of(const Circuit& circuit, std::size_t extent_bytes);

/// Vanilla proofs that give a witness only if they hold. It works through prover::parallel_for.
class Generator {
 public:
  /// Reads the proofs, derives their challenges, and checks every path and label. kVanillaPadding
  /// readable bytes follow `vanilla`, which is not needed afterwards. Throws as checked_type()
  /// does, or limit_exceeded, malformed_input, vanilla_invalid (with a PoSt's faulty sectors), or
  /// cancelled after a request to `stop`. What `scope` leaves out is checked by write().
  Generator(const Statement& statement, std::span<const std::byte> vanilla,
            const std::stop_token& stop = {}, ChallengeRule rule = porep_challenges,
            Scope scope = Scope::all);
  /// The same for bytes that no padding follows yet.
  static Generator of(const Statement& statement, std::vector<std::byte> vanilla);
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  [[nodiscard]] const ProofType& type() const;
  [[nodiscard]] std::uint32_t partitions() const;
  /// From the statement, or else from the proofs. A PoSt of several sectors has no one sector.
  [[nodiscard]] std::optional<std::uint64_t> miner() const;
  [[nodiscard]] std::optional<std::uint64_t> sector() const;
  /// Whether a PoRep came with the prover id and the sector that its replica id follows from.
  [[nodiscard]] bool is_replica_id_checked() const;
  /// What a verifier derives from the public values, with the leading one.
  [[nodiscard]] std::span<const Fr> inputs(std::uint32_t partition) const;
  /// What this object holds.
  [[nodiscard]] std::uint64_t memory_bytes() const;

  /// Writes all eight vectors of a partition. Any number of threads may call it at once. Throws
  /// cancelled within some milliseconds of a request to `stop`, and the vanilla_invalid that the
  /// constructor would have thrown for Scope::all, unless this is the first partition and it holds.
  void write(std::uint32_t partition, witness::Writer& writer,
             const std::stop_token& stop = {}) const;

 private:
  struct Checked;
  std::unique_ptr<const Checked> checked_;
};

}  // namespace sealant::filecoin
