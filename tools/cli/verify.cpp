// `sealant verify`: proofs against a key and public inputs. It needs no agent.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <format>
#include <memory>

#include "io/base/system.h"
#include "prover/formats.h"
#include "prover/groth16.h"
#include "prover/group.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/cli/params_name.h"
#include "tools/cli/proof_file.h"

namespace sealant::cli {
namespace {

/// Room for any amount of white space that a person would add.
constexpr std::size_t kSlackBytes = std::size_t{1} << 20;
/// A JSON report of thousands of proofs.
constexpr std::size_t kProofFileBytes = std::size_t{64} << 20;
constexpr std::size_t kBytesPerInput = 256;

struct Arguments {
  std::string vk;
  std::string proof;
  std::vector<std::string> inputs;
  std::string params_dir;
};

/// Reads a file or a pipe to its end.
std::string read_all(const std::string& path, std::string_view what, std::size_t limit) {
  const Fd fd = open_file(path, O_RDONLY);
  std::string contents;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = read(fd.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw system_error("Cannot read " + printable(path));
    contents.append(buffer.data(), count);
    if (contents.size() <= limit) continue;
    throw Error(Code::malformed_input,
                std::format("{} is larger than {}, too large for {}. Check that it is the right "
                            "file.",
                            printable(path), format_bytes(limit), what));
  }
  return contents;
}

/// Why the proof is invalid; empty if it is valid.
std::string find_fault(const prover::VerifyingKey& vk, const prover::ProofBytes& bytes,
                       std::span<const prover::Fr> inputs) {
  const std::optional<prover::Proof> proof = prover::decompress(bytes);
  if (!proof) return "one of its points is off the curve, or not canonically encoded";
  if (prover::verify(vk, *proof, inputs)) return {};
  if (!prover::in_group(proof->a) || !prover::in_group(proof->b) || !prover::in_group(proof->c)) {
    return "one of its points is outside the subgroup";
  }
  return "the pairing check fails for this key and these inputs";
}

/// The same for the first partition that is invalid.
std::string find_fault(const Arguments& args) {
  const std::string key_path = locate_params(args.vk, args.params_dir, Need::key);
  const prover::VerifyingKey vk = prover::load_verifying_key(
      open_file(key_path, O_RDONLY | O_NONBLOCK).get(), printable(key_path));
  const std::vector<prover::ProofBytes> proofs =
      read_proofs(read_all(args.proof, "a proof", kProofFileBytes), printable(args.proof));
  std::vector<prover::Fr> inputs;
  const std::size_t limit = kSlackBytes + (kBytesPerInput * vk.ic.size() * proofs.size());
  for (const std::string& path : args.inputs) {
    const auto more =
        prover::parse_inputs(read_all(path, "this key's inputs", limit), printable(path));
    inputs.insert(inputs.end(), more.begin(), more.end());
  }
  if (proofs.size() == 1) return find_fault(vk, proofs.front(), inputs);

  const std::size_t each = vk.ic.size() - 1;
  if (inputs.size() != each * proofs.size()) {
    throw Error(Code::malformed_input,
                std::format("{} holds {} proofs, which take {} public inputs each, but {} were "
                            "given in all. Give every partition's inputs, in their order.",
                            printable(args.proof), proofs.size(), each, inputs.size()));
  }
  for (std::size_t i = 0; i < proofs.size(); ++i) {
    const std::string fault = find_fault(vk, proofs[i], std::span(inputs).subspan(i * each, each));
    if (!fault.empty()) return std::format("proof {} of {}: {}", i + 1, proofs.size(), fault);
  }
  return {};
}

Exit verify(const Arguments& args, const Globals& globals) {
  std::string fault;
  try {
    fault = find_fault(args);
  } catch (const Error& error) {
    // Not `no`, even for a damaged key: nothing was learnt about the proof.
    print_error(error, globals);
    return Exit::unusable;
  }
  if (globals.json) {
    print_json(
        Json::object({{"valid", fault.empty()}, {"reason", fault.empty() ? Json() : fault}}));
  } else {
    print(fault.empty() ? styled("valid", Style::good)
                        : styled("invalid", Style::bad) + ": " + fault);
  }
  return fault.empty() ? Exit::yes : Exit::no;
}

}  // namespace

Command verify_command() {
  auto args = std::make_shared<Arguments>();
  return {.name = "verify",
          .summary = "Check a proof against a key and public inputs",
          .description =
              "Exits with 0 for a valid proof, 1 for an invalid one, and 2 if a file cannot "
              "be used. It needs no agent.",
          .options = {{"--vk", "FILE",
                       "The verifying key: a .vk or .params file, or a name such as porep-32g",
                       &args->vk, kRequired},
                      {"--proof", "FILE",
                       "192 bytes for each partition: raw, in hex or base64, or as `sealant prove` "
                       "prints them",
                       &args->proof, kRequired},
                      {"--inputs", "FILE",
                       "One a line or a JSON array, decimal or 0x hex, without the leading one. "
                       "The partitions follow each other, in one file or in several",
                       &args->inputs, kRequired},
                      params_folder_option(&args->params_dir)},
          .examples =
              {"sealant verify --vk test/porep.vk --proof proof.bin --inputs test/porep-1.inputs"},
          .run = [args](const Globals& globals) { return verify(*args, globals); }};
}

}  // namespace sealant::cli
