#include "agent/startup.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "agent/runtime_folder.h"
#include "agent/srs/digests.h"
#include "agent/srs/files.h"
#include "agent/system/host.h"
#include "cuda/cards/bus.h"
#include "cuda/cards/cards.h"
#include "cuda/platform.h"
#include "io/base/arithmetic.h"
#include "io/base/text.h"
#include "ipc/metrics/metrics.h"
#include "ipc/runtime_dir.h"

namespace sealant::agent {
namespace {

namespace fs = std::filesystem;

/// Whether the machine has a card that this build ought to prove on.
bool expects_card(const cuda::CardList& listed, const std::string& root) {
  if (cuda::architectures().empty() || cuda::all_cards_hidden()) return false;
  return !std::ranges::all_of(listed.unusable, &cuda::UnusableCard::obsolete) ||
         std::ranges::any_of(cuda::read_bus(root + "/"), &cuda::BusCard::is_for_proving);
}

/// Has no usable card if the agent is to prove on the CPU.
cuda::CardList find_cards(StartPlan& plan, const Config& config, const std::string& root) {
  cuda::CardList cards;
  if (config.backend == "cpu") return cards;
  const MaybeError failure = attempt([&] {
    cards = cuda::list_cards();
    cards.require_usable();
  });
  if (!failure) return cards;
  if (expects_card(cards, root)) throw refusal_without_card(*failure);
  if (config.backend == "cuda") throw Error(*failure);
  plan.cpu_reason = failure->what();
  return {};
}

void plan_devices(StartPlan& plan, const Config& config, const std::string& root) {
  const cuda::CardList cards = find_cards(plan, config, root);
  cuda::PlatformOptions options{.headroom_bytes = config.gpu_headroom};
  if (config.gpu_additions != "auto") options.batch_affine = config.gpu_additions == "affine";
  if (config.gpu_fp64 != "auto") options.fp64 = config.gpu_fp64 == "on";
  std::vector<std::unique_ptr<prover::Platform>> platforms;
  for (const prover::Device& card : cards.usable) {
    options.only_card = card.id;
    platforms.push_back(cuda::make_platform(options));
  }
  if (platforms.empty()) platforms.push_back(prover::make_cpu_platform());
  plan.devices = std::make_unique<DeviceSet>(std::move(platforms));

  std::vector<WorkerPlan> unusable;
  unusable.reserve(cards.unusable.size());
  for (const cuda::UnusableCard& card : cards.unusable) {
    unusable.push_back({.device = card.device, .problem = card.problem, .obsolete = card.obsolete});
  }
  plan.workers = plan_workers(config, plan.devices->devices(), unusable);
}

/// Throws unless this user can write to `path`, or make it. Makes nothing.
void require_writable(const std::string& key, const std::string& path, bool is_folder) {
  if (path.empty()) return;
  std::error_code ignored;
  fs::path nearest = fs::absolute(path);
  for (; !exists(nearest, ignored) && nearest.has_relative_path(); is_folder = true) {
    nearest = nearest.parent_path();
  }
  int number = is_folder ? ENOTDIR : EISDIR;
  if (is_directory(nearest, ignored) == is_folder) {
    number = eaccess(nearest.c_str(), W_OK) == 0 ? 0 : errno;
  }
  // eaccess() lets root write anywhere, also in /proc and /sys.
  if (number == 0 && is_folder && space(nearest, ignored).capacity == 0 &&
      (status(nearest, ignored).permissions() & fs::perms::owner_write) == fs::perms::none) {
    number = EACCES;
  }
  if (number == 0) return;
  throw Error(Code::bad_argument,
              system_error(text("{}: cannot write {}", key, path), number).what());
}

std::optional<ipc::queue::Snapshot> running_agent(const Config& config) {
  using enum ipc::queue::State;
  std::optional<ipc::queue::Snapshot> found;
  attempt([&] {
    auto report = ipc::queue::read(ipc::queue_path(ipc::find_runtime_dir(config.runtime_dir)));
    if (report.state == running || report.state == hung) found = std::move(report.snapshot);
  });
  return found;
}

void count_as_free(HostFacts& facts, const ipc::queue::Memory& held) {
  const std::uint64_t huge = held.huge_pages ? held.pool_bytes : 0;
  const std::uint64_t small = less(held.resident_bytes, huge);
  facts.available_bytes += small;
  if (facts.cgroup_bytes) *facts.cgroup_bytes += small;
  facts.free_2mib_pages += huge / (2 * kMiB);
  if (held.segment_bytes % kGiB == 0) facts.free_1gib_pages += huge / kGiB;
}

void require_readable(const std::string& key, const Action& read) {
  if (const MaybeError failure = attempt(read)) {
    throw Error(Code::bad_argument, text("{}: {}", key, failure->what()));
  }
}

}  // namespace

StartPlan plan_start(const Config& config, const HostFacts& facts, const std::string& root) {
  StartPlan plan{plan_host(config, facts)};
  plan.descriptors = plan_descriptors(raise_limits(), plan.host);
  plan_devices(plan, config, root);
  return plan;
}

std::string check_start(const Config& config, const std::string& root) {
  require_writable("log_file", config.log_file, false);
  require_writable("runtime_dir", config.runtime_dir, true);
  find_socket_group(config.socket_group);

  HostFacts facts = read_host_facts();
  const std::optional<ipc::queue::Snapshot> running = running_agent(config);
  if (running) count_as_free(facts, running->memory);
  if (const std::string& address = config.metrics_listen; !address.empty()) {
    static_cast<void>(ipc::metrics::listen_address(address));
    if (!running) const ipc::metrics::Endpoint port_is_free(address, "");
  }
  const StartPlan plan = plan_start(config, facts, root);

  require_readable("manifest", [&] { read_configured_manifest(config); });
  for (const std::string& name : config.preload) {
    require_readable("preload", [&] { open_configured(config.params_dir, name); });
  }

  const HostPlan& host = plan.host;
  std::string report = describe(config);
  report +=
      text("\n# On this machine now: a host budget of {}, and a pool of {} x {} in {} pages.\n",
           format_bytes(host.budget_bytes), host.segments, format_bytes(host.segment_bytes),
           host.huge_page_bytes != 0 ? "huge" : "small");
  for (const WorkerPlan& worker : plan.workers) {
    if (!worker.note.empty()) report += text("# {}.\n", worker.note);
    if (worker.problem.empty()) continue;
    report += text("# {} gets no work: {}.\n", printable(worker.id), printable(worker.problem));
  }
  return report;
}

}  // namespace sealant::agent
