#include "tools/doctor/diagnosis.h"

#include <algorithm>
#include <cstdlib>

#include "cuda/cards/code.h"
#include "io/base/text.h"
#include "tools/doctor/checks.h"

namespace sealant::doctor {

namespace {

using enum Level;
using std::to_string;

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kHugePageBytes = 2 * kMiB;
constexpr long kOldestDriver = 525;  ///< For any CUDA 12.
/// Before Linux 5.12, io_uring's rings count against the limit. Later kernels default to this.
constexpr std::uint64_t kEnoughMemlockBytes = 8 * kMiB;

/// The agent's pool, or the one that it would choose by default.
std::uint64_t pool_bytes(const Machine& machine) {
  if (!machine.agent_lives()) return default_pool_bytes(machine.kernel.memory);
  return machine.agent->snapshot.memory.usual_pool_bytes;
}

const ipc::queue::Fallback* fallback_in_force(const Machine& machine, std::string_view kind) {
  if (!machine.agent_lives()) return nullptr;
  const auto& all = machine.agent->snapshot.fallbacks;
  const auto found = std::ranges::find(all, kind, &ipc::queue::Fallback::kind);
  return found == all.end() ? nullptr : &*found;
}

Finding check_driver(const Machine& machine) {
  const Kernel& kernel = machine.kernel;
  const std::string driver = "driver " + kernel.driver_version;
  const char* install = "sudo ubuntu-drivers install  # or your distribution's NVIDIA driver";
  const auto finding = [](Level level, const std::string& detail, const std::string& fix) {
    return Finding{"driver", level, detail, fix};
  };
  if (!machine.gpus.empty()) {
    const auto* on_cpu = fallback_in_force(machine, "cpu");
    if (on_cpu == nullptr) return finding(ok, driver, "");
    return finding(problem, "a GPU works, but the agent proves on the CPU: " + on_cpu->reason,
                   "sudo systemctl restart sealantd");
  }
  if (!machine.unusable_gpus.empty()) return finding(ok, driver, "");
  const bool has_card = std::ranges::any_of(machine.bus, &cuda::BusCard::is_for_proving);
  if (!has_card && !machine.bus.empty()) {
    return finding(warning,
                   "each NVIDIA card is too old, or is kept for a virtual machine: proofs run on "
                   "the CPU, many times slower",
                   "lspci -k -d 10de:  # Sealant needs a Turing card or later, on NVIDIA's driver");
  }
  if (kernel.driver_version.empty()) {
    if (has_card) {
      return finding(problem, "there is an NVIDIA card, but its driver is not loaded", install);
    }
    return finding(warning, "no NVIDIA GPU: proofs run on the CPU, many times slower",
                   "# in a container, pass the GPU in: docker run --gpus all");
  }
  if (std::strtol(kernel.driver_version.c_str(), nullptr, 10) < kOldestDriver) {
    return finding(problem, driver + " is older than " + to_string(kOldestDriver), install);
  }
  if (!kernel.has_control_node || !kernel.has_uvm_node) {
    return finding(problem, driver + " is loaded, but /dev lacks nvidiactl or nvidia-uvm",
                   "sudo nvidia-modprobe -u -c 0  # in a container: docker run --gpus all");
  }
  if (machine.built_for.empty()) {
    return finding(problem, "there is a GPU, but this build has no CUDA code",
                   "SEALANT_CUDA=ON ./run build");
  }
  return finding(problem, machine.gpu_error, "nvidia-smi  # must list the card to this user");
}

std::string rebuild_for(const prover::Device& gpu) {
  return "CUDAARCHS=" + to_string(cuda::capability_of(gpu.architecture)) + " ./run build";
}

Finding check_kernels(const prover::Device& gpu, const std::string& built_for) {
  const std::string what =
      gpu.name + " (" + gpu.architecture + ", " + format_bytes(gpu.total_bytes) + ")";
  if (cuda::code_for(gpu.architecture, built_for) == cuda::CardCode::machine) {
    return {"kernels", ok, what + " has machine code in this build"};
  }
  return {"kernels", warning,
          what + " has no machine code here: the driver compiles PTX first, for minutes",
          rebuild_for(gpu)};
}

/// In the words that the agent has for it.
Finding check_unusable(const cuda::UnusableCard& card, const Machine& machine) {
  const std::string detail = card.device.id + " gets no work: " + card.problem;
  if (card.obsolete) {
    if (!machine.gpus.empty()) return {"kernels", ok, detail};
    return {"kernels", warning, detail, "# add a Turing card or later"};
  }
  const bool lacks_code =
      !card.device.architecture.empty() &&
      cuda::code_for(card.device.architecture, machine.built_for) == cuda::CardCode::none;
  if (lacks_code) return {"kernels", problem, detail, rebuild_for(card.device)};
  return {"device", problem, detail, "nvidia-smi -q"};
}

Finding check_link(const Card& card) {
  if (card.width == 0 || card.card_gigatransfers == 0) {
    return {"pcie", ok, card.address + ": the kernel does not show its link"};
  }
  const double speed = card.slot_gigatransfers == 0
                           ? card.card_gigatransfers
                           : std::min(card.slot_gigatransfers, card.card_gigatransfers);
  const auto link = [](unsigned width, double gigatransfers) {
    return "x" + to_string(width) + " at " + to_string(static_cast<int>(gigatransfers)) + " GT/s";
  };
  const std::string detail = card.address + ": " + link(card.width, speed);
  // A slot one generation behind its card is common, and hidden behind the arithmetic.
  if (card.width >= card.max_width && speed * 2 >= card.card_gigatransfers) {
    return {"pcie", ok, detail};
  }
  return {
      "pcie", warning,
      detail + ", where the card can do " + link(card.max_width, card.card_gigatransfers),
      "sudo lspci -vv -s " + card.address + " | grep Lnk  # then reseat it, or change its slot"};
}

Finding check_huge_pages(const Machine& machine) {
  const io::HugePages& pages = machine.kernel.memory.pages_2mib;
  const std::string pool = "a witness pool of " + format_bytes(pool_bytes(machine));
  const std::uint64_t needed = (pool_bytes(machine) + kHugePageBytes - 1) / kHugePageBytes;
  const std::string free =
      to_string(pages.free) + " of " + to_string(pages.count) + " pages of 2 MiB are free";
  if (machine.agent_lives() && machine.agent->snapshot.memory.huge_pages) {
    return {"huge_pages", ok, "the agent has " + pool + " on huge pages"};
  }
  if (pages.free >= needed) {
    if (fallback_in_force(machine, "small_pages") == nullptr) {
      return {"huge_pages", ok, free + ", enough for " + pool};
    }
    return {"huge_pages", warning, free + ", but the agent started without them",
            "sudo systemctl restart sealantd"};
  }
  // Pages in use belong to other programs. vm.nr_hugepages would count the default size, maybe 1
  // GiB.
  const std::uint64_t total = pages.count + needed - pages.free;
  return {"huge_pages", warning, free + ", and " + pool + " needs " + to_string(needed),
          "echo " + to_string(total) +
              " | sudo tee /sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages" +
              (machine.agent_lives() ? kRestart : "")};
}

Finding check_memlock(const Machine& machine) {
  if (machine.agent_lives() && !machine.agent_pid) {
    return {"memlock", warning,
            "the agent's process cannot be seen from here, so its memlock and cgroup limits are "
            "unknown",
            "# run this command where the agent runs, as in: docker exec CONTAINER sealant doctor"};
  }
  const std::optional<std::uint64_t> limit = machine.kernel.memlock_bytes;
  const std::string detail = (limit ? format_bytes(*limit) : "unlimited") +
                             (machine.agent_lives() ? " for the agent" : " for this shell");
  if (!limit || *limit >= kEnoughMemlockBytes) return {"memlock", ok, detail};
  return {"memlock", warning, detail + ": too little for io_uring before Linux 5.12",
          "sudo prlimit --memlock=unlimited --pid " +
              (machine.agent_lives() ? to_string(*machine.agent_pid) : "$$")};
}

Finding check_io_uring(const Machine& machine) {
  const auto* with_pread = fallback_in_force(machine, "pread");
  if (with_pread == nullptr && machine.io_uring_problem.empty())
    return {"io_uring", ok, "available"};
  return {"io_uring", warning,
          with_pread != nullptr ? with_pread->reason : machine.io_uring_problem,
          "sudo sysctl kernel.io_uring_disabled=0  # in a container, see its seccomp profile"};
}

Finding check_socket(const Machine& machine) {
  const Socket& socket = machine.socket;
  if (!socket.exists) {
    return {"socket", warning, socket.path + " does not exist: no agent runs",
            "sudo systemctl enable --now sealantd  # or, by hand: sealantd"};
  }
  if (!socket.may_connect) {
    return {"socket", problem, "user " + machine.user + " may not connect to " + socket.path,
            socket.group == "root" ? "# run the agent as the user sealant, as its systemd unit does"
                                   : "sudo usermod -aG " + shell_word(socket.group) + " " +
                                         shell_word(machine.user) + "  # then log in again"};
  }
  if (socket.open_to_all) {
    return {"socket", warning, "every user may connect to " + socket.path,
            "sudo chmod 660 " + shell_word(socket.path)};
  }
  return {"socket", ok, socket.path + " is open to group " + socket.group};
}

}  // namespace

std::string shell_word(const std::string& text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string::npos) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::vector<Finding> diagnose(const Machine& machine, const filecoin::SectorSize* size) {
  Findings findings{check_driver(machine)};
  for (const auto& gpu : machine.gpus) findings.push_back(check_kernels(gpu, machine.built_for));
  for (const auto& card : machine.unusable_gpus) findings.push_back(check_unusable(card, machine));
  for (const Card& card : machine.kernel.cards) findings.push_back(check_link(card));
  findings.push_back(check_huge_pages(machine));
  if (!machine.kernel.transparent_huge_pages) {
    findings.push_back({"huge_pages", warning,
                        "transparent huge pages are off, so an SRS loads and pins more slowly",
                        "echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"});
  }
  for (const auto check : {check_memlock, check_io_uring, check_memory, check_socket}) {
    findings.push_back(check(machine));
  }
  if (machine.agent) check_agent(machine, findings);
  check_params(machine, size, findings);
  check_disk(machine, findings);
  for (Finding& finding : findings) {
    finding.detail = printable(finding.detail);
    finding.fix = printable(finding.fix);
  }
  return findings;
}

}  // namespace sealant::doctor
