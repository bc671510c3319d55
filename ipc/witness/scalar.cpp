#include "ipc/witness/scalar.h"

#include <sys/random.h>

#include <charconv>
#include <cstring>

#include "io/base/system.h"
#include "ipc/witness/codes.h"

namespace sealant::witness {
namespace {

/// The integer times the Montgomery form of one, by doubling and adding.
std::optional<Scalar> to_montgomery(const Scalar& integer) {
  if (!in_field(integer)) return std::nullopt;
  const Scalar& minus_one = kCodeValues[15];
  Scalar value{};
  for (unsigned bit = 256; bit-- > 0;) {
    value = difference(value, difference({}, value));
    if (((integer[bit / 64] >> (bit % 64)) & 1) != 0) value = difference(value, minus_one);
  }
  return value;
}

}  // namespace

std::optional<Scalar> parse_scalar(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.empty()) return std::nullopt;
  const int base = hex ? 16 : 10;
  Scalar integer{};
  for (const char& character : text) {
    unsigned digit = 0;
    if (std::from_chars(&character, &character + 1, digit, base).ec != std::errc()) return {};
    __extension__ unsigned __int128 carry = digit;
    for (std::uint64_t& limb : integer) {
      carry += static_cast<decltype(carry)>(limb) * base;
      limb = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    if (carry != 0) return std::nullopt;
  }
  return to_montgomery(integer);
}

std::optional<Scalar> scalar_from_bytes(std::span<const std::uint8_t, 32> bytes) {
  Scalar integer{};
  std::memcpy(integer.data(), bytes.data(), bytes.size());
  return to_montgomery(integer);
}

Scalar random_scalar() {
  Scalar value{};
  do {
    if (::getentropy(value.data(), sizeof value) != 0) {
      throw system_error("Cannot draw random numbers");
    }
    value[3] >>= 1;
  } while (!in_field(value));
  return value;
}

}  // namespace sealant::witness
