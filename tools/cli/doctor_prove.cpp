#include "tools/cli/doctor_prove.h"

#include <algorithm>
#include <filesystem>
#include <format>

#include "io/digest.h"
#include "ipc/client/client.h"
#include "ipc/sealed_file.h"
#include "prover/filecoin/testing/fabricate.h"
#include "prover/filecoin/testing/placement.h"
#include "prover/filecoin/vanilla/check.h"
#include "tools/cli/gateway_call.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"
#include "tools/cli/proof_check.h"
#include "tools/doctor/checks.h"

namespace sealant::cli {
namespace {

namespace fs = std::filesystem;
using doctor::Level;
using filecoin::Circuit;
using filecoin::is_taken;
using filecoin::Kind;

struct NodeFiles {
  NodeFiles(const Circuit& circuit, const TrialOptions& options)
      : params(fs::path(options.params_dir) / circuit.file_name()),
        vk(fs::path(params).replace_extension("vk")) {}

  /// A box that only proves may have no `.vk`.
  [[nodiscard]] const fs::path& key() const { return is_taken(vk) ? vk : params; }

  fs::path params;
  fs::path vk;
};

ipc::ClientOptions client_options(const TrialOptions& options) {
  return {.runtime_dir = options.runtime_dir, .name = "sealant-doctor"};
}

/// Nothing ranks a gateway's call as a trial, so a made-up PoSt would compete with a real one.
std::vector<Kind> kinds_to_try(const TrialOptions& options) {
  std::vector<Kind> kinds = {Kind::winning, Kind::porep, Kind::snap, Kind::window};
  std::erase_if(kinds, [&](Kind kind) {
    if (!options.kinds.empty()) return std::ranges::count(options.kinds, kind) == 0;
    return !options.gateway.empty() && kind != Kind::porep && kind != Kind::snap;
  });
  return kinds;
}

/// A node has the `.vk` of every size, and the `.params` of its own. One whose proofs are all made
/// on other machines may have no `.params` at all.
std::vector<const filecoin::SectorSize*> sizes_to_try(const TrialOptions& options) {
  if (options.size != nullptr) return {options.size};
  std::vector<const filecoin::SectorSize*> sizes;
  for (const filecoin::SectorSize& size : filecoin::kSectorSizes) {
    const auto has_params = [&](Kind kind) {
      return is_taken(NodeFiles({kind, &size}, options).params);
    };
    if (std::ranges::any_of(filecoin::kKinds, has_params)) sizes.push_back(&size);
  }
  if (sizes.empty()) sizes.push_back(&filecoin::parse_sector_size("32GiB"));
  return sizes;
}

struct Proved {
  std::vector<prover::ProofBytes> proofs;
  std::vector<ipc::PhaseTime> phases;
};

Proved prove_as_bulk_work(const filecoin::VanillaInput& input, const TrialOptions& options,
                          Progress& progress) {
  const std::string_view bytes(reinterpret_cast<const char*>(input.proofs.data()),
                               input.proofs.size());
  const ipc::VanillaJob job{
      .statement = input.statement,
      .proofs = std::make_shared<const Fd>(ipc::make_sealed_file({&bytes, 1})),
      .bulk = true};
  const ipc::Outcome outcome =
      ipc::Client(client_options(options)).prove_vanilla(job, [&](const ipc::JobProgress& now) {
        progress.update(now.proved, std::max<std::size_t>(now.partitions, 1),
                        now.waits_for.empty() ? "proving" : "waits for " + now.waits_for);
      });
  Proved proved{.phases = outcome.phases};
  for (const ipc::Proof& proof : outcome.proofs) proved.proofs.push_back(proof.compressed);
  return proved;
}

/// " (srs_load 8.10 s, h_msm 2.30 s)", for the phases that took a tenth of the time or more.
std::string main_phases(std::vector<ipc::PhaseTime> phases, std::uint64_t duration_ns) {
  std::ranges::sort(phases, std::greater(), &ipc::PhaseTime::duration_ns);
  std::vector<std::string> parts;
  for (const auto& [name, phase_ns] : phases) {
    if (phase_ns >= duration_ns / 10) parts.push_back(name + " " + format_duration(phase_ns));
  }
  return parts.empty() ? "" : " (" + printable(join(parts, ", ")) + ")";
}

/// The agent verifies each proof under the key of the file that it proves with. So that key is not
/// this one.
doctor::Finding blame_a_file(const Circuit& circuit, const NodeFiles& files,
                             const std::string& fault) {
  const std::string key = printable(files.key().string());
  const bool differ = is_taken(files.params) && io::key_digest(io::File(files.key())) !=
                                                    io::key_digest(io::File(files.params));
  if (!differ) {
    return {circuit.name(), Level::problem,
            std::format("the proof fails under {} ({}), so it was made with other parameters", key,
                        fault),
            "# give the agent's params_dir the same files, or name that folder with --params-dir"};
  }
  const std::string wrong = Worth(files.vk, circuit).is_filecoin_key ? files.params : files.vk;
  return {circuit.name(), Level::problem,
          std::format("the proof fails under {}, which belongs to other parameters than the "
                      ".params beside it",
                      key),
          std::format("mv {} {}  # then fetch it again, as with: lotus fetch-params {}",
                      doctor::shell_word(wrong), doctor::shell_word(wrong + ".bad"),
                      circuit.size->name)};
}

void try_circuit(const Circuit& circuit, const TrialOptions& options, Trial& trial) {
  const NodeFiles files(circuit, options);
  const Worth worth(files.key(), circuit);
  const filecoin::ProofType type = filecoin::proof_type(circuit);
  const std::uint64_t sectors = circuit.size->window_sectors;

  Progress progress(circuit.name(), Progress::Unit::items);
  progress.update(0, type.partitions(sectors), "making up vanilla proofs");
  // A new seed each time, so that nothing on the way can answer from a cache.
  const filecoin::Fabricated made = fabricate(type, {.seed = monotonic_ns(), .sectors = sectors});
  const filecoin::PublicInputs inputs = check(type, made.statement, made.proofs, {});
  const filecoin::VanillaInput input = made.encoded();

  progress.update(0, inputs.size(), "proving");
  const std::uint64_t start_ns = monotonic_ns();
  const Proved proved = options.gateway.empty()
                            ? prove_as_bulk_work(input, options, progress)
                            : Proved{prove_through_gateway(options.gateway, input)};
  trial.duration_ns = monotonic_ns() - start_ns;

  progress.update(inputs.size(), inputs.size(), "verifying");
  if (const std::string fault = find_fault(files.key(), circuit, proved.proofs, inputs);
      !fault.empty()) {
    trial.finding = blame_a_file(circuit, files, fault);
    return;
  }
  trial.finding.level = worth.is_filecoin_key ? Level::ok : Level::warning;
  trial.finding.detail =
      std::format("{} for {} partition{}{}; valid under the node's {}",
                  format_duration(trial.duration_ns), inputs.size(), inputs.size() == 1 ? "" : "s",
                  main_phases(proved.phases, trial.duration_ns), files.key().extension().string());
  if (!worth.is_filecoin_key) trial.finding.fix = "# " + worth.sentence;
}

}  // namespace

std::vector<Circuit> plan_trials(const TrialOptions& options) {
  const bool direct = options.gateway.empty();
  std::vector<Circuit> circuits;
  std::vector<std::string> missing;
  for (const filecoin::SectorSize* size : sizes_to_try(options)) {
    for (const Kind kind : kinds_to_try(options)) {
      const Circuit circuit{kind, size};
      const NodeFiles files(circuit, options);
      if (is_taken(direct ? files.params : files.key())) {
        circuits.push_back(circuit);
      } else {
        missing.push_back(circuit.name());
      }
    }
  }
  const auto is_left_out = [&](Kind kind) {
    return std::ranges::count(circuits, kind, &Circuit::kind) == 0;
  };
  if (circuits.empty() || std::ranges::any_of(options.kinds, is_left_out)) {
    throw Error(
        Code::not_found,
        std::format("{} has no {} file for {}. Name the node's folder with --params-dir.{}",
                    printable(options.params_dir), direct ? ".params" : ".vk", join(missing, ", "),
                    direct || !options.kinds.empty()
                        ? ""
                        : " Through a gateway, a PoSt is tried only if --type names it."));
  }
  if (direct) ipc::Client(client_options(options)).connect();
  return circuits;
}

Trial run_trial(const Circuit& circuit, const TrialOptions& options) {
  Trial trial{{.check = circuit.name()}};
  try {
    try_circuit(circuit, options, trial);
  } catch (const Error& error) {
    trial.finding.level = Level::problem;
    trial.finding.detail = printable(error.what());
  }
  return trial;
}

}  // namespace sealant::cli
