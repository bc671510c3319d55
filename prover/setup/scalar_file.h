// An SRS as scalars: the discrete logarithm of each point. A program that can synthesise a circuit
// evaluates it at tau, and leaves the group work to a platform.
//
// The file is little-endian: a ScalarFileHeader; alpha, beta, gamma and delta; then ic, h, l, a and
// b, which serves b_g1 and b_g2. Each scalar takes 32 bytes, in Montgomery form, and is not zero.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "io/file.h"
#include "prover/setup/emitter.h"

namespace sealant::prover::setup {

struct ScalarFileHeader {
  std::array<char, 8> magic = {'S', 'E', 'A', 'L', 'S', 'C', 'L', 'R'};
  std::uint32_t version = 1;
  SrsSizes sizes;
};
static_assert(sizeof(ScalarFileHeader) == 32);

/// Throws malformed_input, unsupported_version or value_not_in_field.
class ScalarFile {
 public:
  /// Checks the header against the file's length.
  ScalarFile(int fd, const std::string& label);

  [[nodiscard]] const SrsSizes& sizes() const { return sizes_; }

  /// Hands all five queries to `sink`, and returns the verifying key.
  VerifyingKey generate_points(Platform& platform, const Progress& progress,
                               const PointSink& sink) const;

 private:
  void read(std::size_t first, std::span<Fr> scalars) const;

  io::File file_;
  SrsSizes sizes_;
};

}  // namespace sealant::prover::setup
