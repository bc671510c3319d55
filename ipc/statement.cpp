#include "ipc/statement.h"

namespace sealant::filecoin {

Bytes32 prover_id_of(std::uint64_t miner) {
  Bytes32 id{};
  for (std::size_t i = 0; miner != 0; ++i, miner >>= 7) {
    id[i] = static_cast<std::uint8_t>((miner & 0x7f) | (miner > 0x7f ? 0x80 : 0));
  }
  return id;
}

std::optional<std::uint64_t> miner_of(const Bytes32& prover_id) {
  std::uint64_t miner = 0;
  for (unsigned i = 0; 7 * i < 64; ++i) miner |= std::uint64_t{prover_id[i] & 0x7fU} << (7 * i);
  if (prover_id_of(miner) != prover_id) return std::nullopt;
  return miner;
}

}  // namespace sealant::filecoin
