#include "tools/gateway/network.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "io/base/error.h"
#include "io/base/text.h"
#include "io/base/units.h"

namespace sealant::gateway {
namespace {

constexpr std::array<std::uint8_t, 12> kMappedPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool bit(const IpAddress& address, unsigned index) {
  return ((address.at(index / 8) << (index % 8)) & 0x80) != 0;
}

}  // namespace

IpAddress ip_address(const sockaddr_storage& address) {
  IpAddress result{};
  if (address.ss_family == AF_INET6) {
    std::memcpy(result.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, 16);
  } else {
    std::memcpy(std::ranges::copy(kMappedPrefix, result.begin()).out,
                &reinterpret_cast<const sockaddr_in&>(address).sin_addr, 4);
  }
  return result;
}

std::string to_string(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool mapped = std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), address.begin());
  return ::inet_ntop(mapped ? AF_INET : AF_INET6, &address[mapped ? kMappedPrefix.size() : 0],
                     text.data(), text.size());
}

Network::Network(std::string_view text) {
  text = trimmed(text);
  const std::size_t slash = text.find('/');
  const std::string host(text.substr(0, slash));
  const bool is_v6 = host.find(':') != std::string::npos;
  const unsigned width = is_v6 ? 128 : 32;
  std::uint8_t* start =
      is_v6 ? address_.data() : std::ranges::copy(kMappedPrefix, address_.begin()).out;
  bool usable = ::inet_pton(is_v6 ? AF_INET6 : AF_INET, host.c_str(), start) == 1;

  unsigned bits = width;
  if (slash != std::string_view::npos) {
    const auto [end, error] = std::from_chars(text.begin() + slash + 1, text.end(), bits);
    usable = usable && error == std::errc() && end == text.end() && bits <= width;
  }
  if (!usable) {
    throw Error(Code::bad_argument,
                "--allow takes an address such as 10.0.0.5, or a network such "
                "as 10.0.0.0/24 or fd00::/8, not \"" +
                    printable(text, 80) + "\".");
  }
  prefix_bits_ = 128 - width + bits;
}

bool Network::contains(const IpAddress& address) const {
  for (unsigned i = 0; i < prefix_bits_; ++i) {
    if (bit(address, i) != bit(address_, i)) return false;
  }
  return true;
}

}  // namespace sealant::gateway
