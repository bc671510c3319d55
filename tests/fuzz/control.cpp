// Control messages. What decodes must come back unchanged from its own encoding.
#include "fuzz.h"
#include "ipc/control/messages.h"

void sealant::test::fuzz(std::string_view input) {
  const auto bytes = std::as_bytes(std::span(input));
  ipc::Packet packet;
  if (!accepts([&] { packet = ipc::decode(std::vector(bytes.begin(), bytes.end())); })) return;
  std::vector<std::byte> encoded;
  // Strings that share their bytes in the input may no longer fit a packet.
  if (!accepts([&] { encoded = ipc::encode(packet); })) return;
  require(ipc::encode(ipc::decode(encoded)) == encoded, "a message survives a round trip");
}
