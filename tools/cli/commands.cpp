#include "tools/cli/commands.h"

namespace sealant::cli {

Command root_command() {
  return {
      .name = "sealant",
      .summary = "Prove with a Sealant agent, and see what it is doing",
      .description =
          "The exit code is 0 for yes; 1 for no (an invalid proof, a damaged file, an agent that "
          "is not running); and 2 for a call or an input that cannot be used.",
      .examples = {"sealant status", "sealant prove --help"},
      .subcommands =
          {
              demo_command(),     prove_command(),      verify_command(),  params_command(),
              gen_command(),      status_command(),     queue_command(),   top_command(),
              metrics_command(),  trace_command(),      preload_command(), evict_command(),
              cancel_command(),   drain_command(),      doctor_command(),  bench_command(),
              filecoin_command(), completion_command(), manual_command(),
          },
  };
}

}  // namespace sealant::cli
