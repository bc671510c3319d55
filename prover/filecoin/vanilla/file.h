// The files that hold vanilla proofs. A PoRep's is its commit phase 1. Filecoin has none for the
// other types, so theirs is ours: docs/filecoin.md has its fields.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/statement.h"

namespace sealant::filecoin {

/// What a client sends for a job.
struct VanillaInput {
  Statement statement;
  std::vector<std::byte> proofs;
};

/// Appends a file's or a pipe's bytes. Throws limit_exceeded above kMaxVanillaBytes, or io_failed.
void append_file(const std::string& path, std::vector<std::byte>& bytes);

/// Throws malformed_input or unsupported_version, also if the file is for another kind of proof.
VanillaInput read_vanilla_file(Kind kind, std::vector<std::byte> bytes);

/// A PoRep goes in the wrapper of Lotus's c1.json.
std::string to_vanilla_file(const VanillaInput& input);

/// 64 hex digits. `what` names them in errors. Throws bad_argument.
Bytes32 parse_bytes32(std::string_view hex, std::string_view what);

}  // namespace sealant::filecoin
