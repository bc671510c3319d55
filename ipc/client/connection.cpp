#include "ipc/client/connection.h"

#include <fcntl.h>

#include <limits>

#include "io/base/text.h"
#include "ipc/runtime_dir.h"
#include "ipc/segment.h"

namespace sealant::ipc {
namespace {

constexpr int kTickMs = 100;

}  // namespace

Error agent_fault(const std::string& what) {
  return {Code::malformed_message,
          "The agent " + what + ". Use a client and an agent of the same release."};
}

NamedSrs name_srs(const std::string& srs) {
  if (srs.empty()) throw Error(Code::bad_argument, "No SRS is named. Give a .params file.");
  const std::size_t slash = srs.rfind('/');
  if (slash == std::string::npos) return {{srs, false}, {}};
  Fd descriptor = open_file(srs, O_RDONLY);
  file_size(descriptor.get(), printable(srs));
  return {{srs.substr(slash + 1), true}, std::move(descriptor)};
}

Connection::Connection(const std::string& runtime_dir, const std::string& client_name, Tick tick)
    : channel_(Channel::connect(socket_path(runtime_dir), tick)), tick_(std::move(tick)) {
  welcome_ = call<Welcome>(Hello{kProtocolVersion, printable(client_name, 256)});
  if (welcome_.protocol_version != kProtocolVersion) {
    throw Error(Code::unsupported_version,
                "The agent speaks protocol " + std::to_string(welcome_.protocol_version) +
                    " and this client " + std::to_string(kProtocolVersion) +
                    ". Upgrade the older.");
  }
  if (welcome_.segment_bytes < kMinSegmentBytes || welcome_.max_lease_segments == 0 ||
      welcome_.segment_bytes > std::numeric_limits<std::uint32_t>::max()) {
    throw agent_fault("has a pool that no witness can use");
  }
}

std::uint64_t Connection::send(Body body, const std::vector<int>& descriptors) {
  const Packet packet{++last_request_id_, std::move(body)};
  try {
    while (!channel_.try_send(packet, descriptors)) {
      // The agent may be unable to read until this side has.
      while (auto received = channel_.try_receive()) inbox_.push_back(std::move(*received));
      tick_();
      channel_.wait(Channel::Ready::to_send_or_receive, kTickMs);
    }
  } catch (const Error& error) {
    // receive() reports the loss, after any proofs or reason that the agent sent before it.
    if (error.code() != Code::connection_lost) throw;
  }
  return packet.request_id;
}

Received Connection::receive() {
  std::vector<std::uint64_t> faulty;
  for (;;) {
    while (inbox_.empty()) {
      if (auto received = channel_.try_receive()) {
        inbox_.push_back(std::move(*received));
      } else {
        tick_();
        channel_.wait(Channel::Ready::to_receive, kTickMs);
      }
    }
    Received received = std::move(inbox_.front());
    inbox_.pop_front();
    if (const auto* failure = std::get_if<Failure>(&received.packet.body)) {
      throw Error(failure->code, printable(failure->message, 4096), std::move(faulty));
    }
    const auto* more = std::get_if<FaultySectors>(&received.packet.body);
    if (more == nullptr) return received;
    faulty.insert(faulty.end(), more->sectors.begin(), more->sectors.end());
  }
}

}  // namespace sealant::ipc
