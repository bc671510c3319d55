// A PoRep's vanilla proofs: the JSON that commit phase 1 returns.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/statement.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin {

namespace json {
class Document;
}

/// The key that a path stands under, by Tree::levels_apart().
inline constexpr std::array<std::string_view, 3> kPathShapes = {"Single", "Sub", "Top"};

/// Takes it bare, or in Lotus's, Damocles's or Curio's wrapper. Throws malformed_input, or
/// vanilla_invalid for a value outside the field.
class CommitPhase1Reader {
 public:
  /// Reads the wrapper and the proof type. kVanillaPadding readable bytes follow `text`, which must
  /// outlive this.
  explicit CommitPhase1Reader(std::span<const std::byte> text);
  /// For a caller that has the text's outline already.
  CommitPhase1Reader(std::span<const std::byte> text, std::unique_ptr<json::Document> outline);
  ~CommitPhase1Reader();

  /// With the miner and the sector, where the wrapper has them.
  [[nodiscard]] const Statement& statement() const { return statement_; }

  std::vector<std::byte> bare_text() &&;
  PorepProofs read() &&;

 private:
  Statement statement_;
  std::vector<std::byte> decoded_;
  std::span<const std::byte> bare_;
  std::unique_ptr<json::Document> document_;
};

/// As filecoin-ffi writes it.
std::string to_commit_phase1(const ProofType& type, const PorepProofs& proofs);

}  // namespace sealant::filecoin
