#include "prover/setup/params_file.h"

#include <array>

#include "io/params_layout.h"
#include "prover/group.h"
#include "prover/setup/output_file.h"

namespace sealant::prover::setup {
namespace {

using Count = std::array<std::byte, 4>;

Count big_endian(std::size_t count) {
  return {std::byte(count >> 24), std::byte(count >> 16), std::byte(count >> 8), std::byte(count)};
}

std::vector<std::byte> encode_key(const VerifyingKey& vk) {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& point) {
    bytes.resize(bytes.size() + sizeof(point));
    encode(point, &bytes[bytes.size() - sizeof(point)]);
  };
  append(vk.alpha_g1);
  append(vk.beta_g1);
  append(vk.beta_g2);
  append(vk.gamma_g2);
  append(vk.delta_g1);
  append(vk.delta_g2);
  for (const std::byte byte : big_endian(vk.ic.size())) bytes.push_back(byte);
  for (const G1Affine& point : vk.ic) append(point);
  return bytes;
}

}  // namespace

std::vector<std::byte> write_params_file(
    const SrsSizes& sizes, int fd, const std::string& label,
    const std::function<VerifyingKey(const PointSink&)>& generate) {
  PerQuery<std::uint64_t> starts;
  std::uint64_t end = io::kKeyHeadBytes + sizeof(Count) + (sizes.ic * sizeof(G1Affine));
  for (const Query query : kQueries) {
    starts[query] = end + sizeof(Count);
    end = starts[query] + (std::uint64_t{sizes.points()[query]} * point_bytes(query));
  }

  const auto trailer = io::insecure_trailer();
  const OutputFile file(fd, label, end + trailer.size());
  file.write(end, trailer);
  for (const Query query : kQueries) {
    file.write(starts[query] - sizeof(Count), big_endian(sizes.points()[query]));
  }
  const auto store = [&](Query query, std::size_t offset, std::span<const std::byte> points) {
    file.write(starts[query] + offset, points);
  };
  // The key goes in last, so an unfinished file never loads.
  std::vector<std::byte> key = encode_key(generate(store));
  file.write(0, key);
  return key;
}

}  // namespace sealant::prover::setup
