// `sealant verify`: one proof against a key and public inputs. It needs no agent.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <format>
#include <memory>

#include "ipc/system.h"
#include "prover/formats.h"
#include "prover/groth16.h"
#include "prover/group.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

/// Room for any amount of white space that a person would add.
constexpr std::size_t kSlackBytes = std::size_t{1} << 20;
constexpr std::size_t kBytesPerInput = 256;

struct Arguments {
  std::string vk;
  std::string proof;
  std::string inputs;
};

/// Reads a file or a pipe to its end.
std::string read_all(const std::string& path, std::string_view what, std::size_t limit) {
  const ipc::Fd fd = ipc::open_file(path, O_RDONLY);
  std::string contents;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = read(fd.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw ipc::system_error("Cannot read " + printable(path));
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
std::string find_fault(const Arguments& args) {
  const prover::VerifyingKey vk = prover::load_verifying_key(
      ipc::open_file(args.vk, O_RDONLY | O_NONBLOCK).get(), printable(args.vk));
  const prover::ProofBytes bytes =
      prover::parse_proof(read_all(args.proof, "a proof", kSlackBytes), printable(args.proof));
  const std::vector<prover::Fr> inputs = prover::parse_inputs(
      read_all(args.inputs, "this key's inputs", kSlackBytes + (kBytesPerInput * vk.ic.size())),
      printable(args.inputs));

  const std::optional<prover::Proof> proof = prover::decompress(bytes);
  if (!proof) return "one of its points is off the curve, or not canonically encoded";
  if (prover::verify(vk, *proof, inputs)) return {};
  if (!prover::in_group(proof->a) || !prover::in_group(proof->b) || !prover::in_group(proof->c)) {
    return "one of its points is outside the subgroup";
  }
  return "the pairing check fails for this key and these inputs";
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
          .options = {{"--vk", "FILE", "The verifying key: a .vk or .params file", &args->vk,
                       kRequired},
                      {"--proof", "FILE", "192 bytes, raw or in hex", &args->proof, kRequired},
                      {"--inputs", "FILE",
                       "One a line or a JSON array, decimal or 0x hex, without the leading one",
                       &args->inputs, kRequired}},
          .examples = {"sealant verify --vk porep.vk --proof proof.hex --inputs porep-1.inputs"},
          .run = [args](const Globals& globals) { return verify(*args, globals); }};
}

}  // namespace sealant::cli
