// The log, on standard error. It never waits for its reader: behind a stalled one, lines are lost.
#pragma once

#include <string_view>

namespace sealant::gateway::log {

/// These make the line printable.
void info(std::string_view line);
void warn(std::string_view line);

/// Writes what is pending. Nothing may be logged afterwards.
void finish();

}  // namespace sealant::gateway::log
