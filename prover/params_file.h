// An open `.params` or `.vk` file, read point by point on the CPU.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "io/params_layout.h"
#include "prover/srs.h"

namespace sealant::prover {

/// The error that names a point which is not on its curve.
Error bad_point(const io::File& file, const io::Section& section, std::size_t index);

/// Checks that the six points at the file's start are in their groups.
VerifyingKey read_key(const io::File& file, const io::Section& ic);
void require_ic_in_subgroup(const io::File& file, const VerifyingKey& vk);

class ParamsFile {
 public:
  /// Reads only the layout. Throws as read_srs_sizes does.
  ParamsFile(int fd, const std::string& label);

  /// Also refuses a key under which a proof would not hide its witness.
  [[nodiscard]] VerifyingKey key() const;
  /// A query's points from `first` on, on all cores. The error names the first bad one.
  template <class Affine>
  void read(Query query, std::size_t first, std::span<Affine> points) const;
  void require_unchanged() const;

  const io::File file;
  const io::ParamsLayout layout;
  const SrsSizes sizes;
};

}  // namespace sealant::prover
