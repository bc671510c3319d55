// What the commands that read the queue file share.
#pragma once

#include <cstdint>
#include <string>

#include "ipc/queue/reader.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace sealant::cli {

namespace queue = ipc::queue;

/// Which queue file to read: the runtime folder's, or the one that --file names.
struct QueueSource {
  std::string file;

  [[nodiscard]] Option option() {
    return {"--file", "FILE", "Read this copy of a queue file", &file};
  }
  [[nodiscard]] std::string path(const Globals& globals) const;
  /// Throws no_agent if no agent has used the runtime folder.
  [[nodiscard]] queue::Report read(const Globals& globals) const;
};

inline Exit exit_code(queue::State state) {
  return state == queue::State::running ? Exit::yes : Exit::no;
}

/// All of `sealant status`.
Exit print_status(const QueueSource& source, const Globals& globals);

Style style_of(queue::State state);

/// How long before the report's present that time stamp is.
std::uint64_t age_ns(const queue::Report& report, std::uint64_t at_ns);

/// The state's name, or "starting" for an agent that runs and is not ready yet.
std::string state_word(const queue::Report& report);

/// What follows the state's name: "up 3m 05s", or what is wrong and what to do.
std::string state_detail(const queue::Report& report);

/// "1.0 GiB of 4.0 GiB", or only the first where there is no budget.
std::string usage(std::uint64_t used_bytes, std::uint64_t budget_bytes);

/// "porep-32g" for one of Filecoin's files. Of any other long name, the start and the start of its
/// last part.
std::string short_srs_name(const std::string& name, std::size_t columns);

/// What a job proves: "porep-32g f01234 sector 7".
std::string job_subject(const queue::Job& job);

/// The estimate of what a job still needs, or "-".
std::string time_left(const queue::Job& job);

}  // namespace sealant::cli
