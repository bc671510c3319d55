// The addresses that may call over TCP.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sealant::gateway {

/// IPv6, or IPv4 mapped into it.
using IpAddress = std::array<std::uint8_t, 16>;

/// `address` is of the family AF_INET or AF_INET6.
IpAddress ip_address(const sockaddr_storage& address);
std::string to_string(const IpAddress& address);

class Network {
 public:
  /// "10.0.0.5", "10.0.0.0/24" or "fd00::/8". Throws bad_argument.
  explicit Network(std::string_view text);

  [[nodiscard]] bool contains(const IpAddress& address) const;

 private:
  IpAddress address_{};
  unsigned prefix_bits_ = 128;
};

}  // namespace sealant::gateway
