// The service manager's protocols, which are a few variables and datagrams. Without a manager,
// every call here does nothing.
#pragma once

#include <string>

#include "io/base/system.h"

namespace sealant::agent::systemd {

/// Sends lines such as "READY=1". Where the manager has no room, a later call sends them.
void notify(const std::string& lines);
/// For lines that later ones supersede. Returns false if the manager had no room.
bool try_notify(const std::string& lines);

/// The listening socket that the manager passed, made non-blocking; empty if it passed none.
/// Throws bad_argument if it is not a listening SOCK_SEQPACKET socket.
Fd take_listener();

/// Tells the watchdog, if there is one, that the loop still turns.
void feed_watchdog();

}  // namespace sealant::agent::systemd
