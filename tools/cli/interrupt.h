// Ctrl-C for commands that have something to clean up.
#pragma once

namespace sealant::cli {

/// From now on the first SIGINT, SIGTERM, SIGHUP or SIGPIPE only sets a flag, for the command to
/// unwind by; the program then ends by that signal. A second one ends it at once.
void defer_interrupts();

[[nodiscard]] bool interrupted();

/// Throws cancelled if interrupted().
void throw_if_interrupted();

/// Ends the program by the deferred signal, if one came.
void deliver_interrupt();

}  // namespace sealant::cli
