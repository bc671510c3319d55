// Compares prepared bases with their source by a random linear combination. It runs on the CPU, so
// it shares no fault with a card that made them.
#pragma once

#include <mutex>

#include "prover/prepared/file.h"

namespace sealant::prover::prepared {

/// The source's side of the comparison, which is most of its work. It needs nothing that the card
/// makes and little memory, so it can be summed beside the transforms.
class SourceSum {
 public:
  /// Goes on from the file's sum, unless the source has changed since.
  SourceSum(const ParamsFile& source, PartialFile& file);

  [[nodiscard]] bool is_begun() const { return is_begun_; }
  /// Draws the combination, and saves its scalars for H in the place of for_c. That takes most of
  /// the memory of a vector of points.
  void begin(const CircuitRows& circuit, std::span<const std::uint64_t> bit_rows,
             const Checkpoint& checkpoint);
  /// Returns false if no terms were left. One other thread may call it beside save().
  bool add_some(const Checkpoint& checkpoint);
  void save();

  /// Once no terms are left: whether the file's bases give this sum. A wrong point escapes with a
  /// chance of 2^-47.
  [[nodiscard]] bool agrees_with_file(const Checkpoint& checkpoint) const;

 private:
  [[nodiscard]] std::uint32_t crc_of(const SavedSum& state) const;

  const ParamsFile& source_;
  PartialFile& file_;
  std::mutex mutex_;  ///< For changes of the state, and its saving.
  SavedSum state_;
  bool is_begun_;
};

/// Whether `path` is a whole file for this source with the right checksums. Reads all of it.
/// False also once `progress` is.
bool is_sound(const std::string& path, const ParamsFile& source, const Progress& progress);

}  // namespace sealant::prover::prepared
