// The facts about a machine that decide whether, and how fast, Sealant proves on it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cuda/cards/bus.h"
#include "cuda/cards/cards.h"
#include "io/host.h"
#include "ipc/queue/reader.h"
#include "prover/platform.h"

namespace sealant::doctor {

/// An NVIDIA card on the PCI bus, with or without a driver. Zero is "unknown".
struct Card {
  std::string address;
  unsigned width = 0;
  unsigned max_width = 0;
  /// The most that the card and its slot allow. The present speed drops while a card idles.
  double card_gigatransfers = 0;
  double slot_gigatransfers = 0;
};

/// What the kernel says in /proc, /sys and /dev.
struct Kernel {
  std::vector<Card> cards;
  std::string driver_version;  ///< Empty if the module is not loaded.
  bool has_control_node = false;
  bool has_uvm_node = false;
  bool transparent_huge_pages = true;
  io::MachineMemory memory;                    ///< Its cgroup is that of the process asked about.
  std::optional<std::uint64_t> memlock_bytes;  ///< Likewise. Empty is "no limit".
};

struct Socket {
  std::string path;
  bool exists = false;
  bool may_connect = false;
  bool open_to_all = false;
  std::string group;
};

struct ParamsFile {
  std::string path;
  std::uint64_t bytes = 0;
  bool readable = true;
  bool insecure = false;
  std::string fault;  ///< Empty if its layout is whole.

  // Of one of Filecoin's `.params` files:
  std::string circuit;
  std::uint64_t witness_bytes = 0;   ///< Of the pool, for a partition.
  std::uint64_t streamed_bytes = 0;  ///< What a proof reads of it, unless all of it is in memory.
  double disk_bytes_per_second = 0;  ///< Zero if it is too small to tell.
};

struct Machine {
  Kernel kernel;
  std::string user;
  std::string built_for;  ///< As version::gpu_architectures().
  std::vector<prover::Device> gpus;
  std::vector<cuda::UnusableCard> unusable_gpus;
  std::string gpu_error;  ///< Why CUDA lists none.
  std::vector<cuda::BusCard> bus;
  std::string io_uring_problem;
  Socket socket;
  std::optional<ipc::queue::Report> agent;
  /// A live agent's, as this process sees it. In another pid namespace the agent knows another.
  std::optional<int> agent_pid;
  std::string params_dir;
  std::string params_dir_error;
  std::vector<ParamsFile> params;

  /// The kernel's limits are then the agent's, and not this process's.
  [[nodiscard]] bool agent_lives() const {
    using ipc::queue::State;
    return agent && (agent->state == State::running || agent->state == State::hung);
  }
};

/// Reads the files under `root`. `process` is a folder of its /proc: "self", a process id,
/// or empty for no limits.
Kernel read_kernel(const std::filesystem::path& root, const std::string& process);

/// The process under `root` that calls itself `own_pid` and writes that queue file. Where its
/// descriptors are closed to this user, its name must do. Nothing unless exactly one fits.
std::optional<int> find_agent(const std::filesystem::path& root, int own_pid,
                              const std::filesystem::path& queue_path);

/// Looks at this machine, and changes nothing on it.
Machine examine(const std::string& runtime_dir, const std::string& params_dir);

}  // namespace sealant::doctor
