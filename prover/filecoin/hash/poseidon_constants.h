// The constants of Filecoin's Poseidon hashes, derived as the Poseidon paper specifies and in the
// optimised form of its appendix B, which the circuits' values depend on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sealant::filecoin {

enum class Poseidon : std::uint8_t {
  arity_2,
  arity_8,
  arity_11,
  randomness,  ///< SnapDeals' hash of two elements. It differs from arity_2 in its tag.
};

/// For 2, 8 or 11 elements.
Poseidon poseidon_of_arity(std::size_t arity);

inline constexpr std::size_t kMaxPoseidonWidth = 12;
/// Half of them come before the partial rounds.
inline constexpr std::size_t kFullRounds = 8;

template <class Constant>
struct PoseidonConstants {
  std::size_t width;  ///< The arity, and a cell for the tag.
  std::size_t partial_rounds;

  Constant first_cell;  ///< The tag after the first S-box and its key.
  /// `width` to add before the first round, then one after each S-box. The last round's are zero.
  std::vector<Constant> keys;

  /// `width` factors for each output cell.
  std::vector<Constant> mds;
  std::vector<Constant> before_partial;  ///< In place of `mds` in the last round before those.
  /// For each partial round, `width` factors: those of the new first cell, and those by which the
  /// old first cell adds to each other cell.
  std::vector<Constant> to_first_cell;
  std::vector<Constant> from_first_cell;
};

/// For Fr and SimdConstant.
template <class Constant>
const PoseidonConstants<Constant>& constants_of(Poseidon hash);

}  // namespace sealant::filecoin
