#include "ipc/statement.h"

#include <charconv>
#include <memory>

namespace sealant::filecoin {

Bytes32 prover_id_of(std::uint64_t miner) {
  Bytes32 id{};
  for (std::size_t i = 0; miner != 0; ++i, miner >>= 7) {
    id[i] = static_cast<std::uint8_t>((miner & 0x7f) | (miner > 0x7f ? 0x80 : 0));
  }
  return id;
}

std::optional<std::uint64_t> parse_miner(std::string_view address) {
  if (!address.starts_with("f0") && !address.starts_with("t0")) return std::nullopt;
  std::uint64_t miner = 0;
  const char* end = std::to_address(address.end());
  if (std::from_chars(address.data() + 2, end, miner) != std::from_chars_result{end})
    return std::nullopt;
  return miner;
}

std::optional<std::uint64_t> miner_of(const Bytes32& prover_id) {
  std::uint64_t miner = 0;
  for (unsigned i = 0; 7 * i < 64; ++i) miner |= std::uint64_t{prover_id[i] & 0x7fU} << (7 * i);
  if (prover_id_of(miner) != prover_id) return std::nullopt;
  return miner;
}

}  // namespace sealant::filecoin
