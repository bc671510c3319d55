#include "tools/cli/filecoin_input.h"

#include <charconv>
#include <format>

#include "io/base/text.h"
#include "io/base/units.h"
#include "tools/cli/help.h"

namespace sealant::cli {
namespace {

using filecoin::Kind;

std::uint64_t parse_number(std::string_view flag, std::string_view text, std::string_view example) {
  const std::string_view digits = trimmed(text);
  std::uint64_t number = 0;
  const char* end = std::to_address(digits.end());
  if (std::from_chars(std::to_address(digits.begin()), end, number) == std::from_chars_result{end})
    return number;
  throw Error(Code::bad_argument, std::format("{} takes a number such as {}, not \"{}\".", flag,
                                              example, printable(text, 80)));
}

}  // namespace

Option kind_option(std::string* kind) {
  return {"--type", "TYPE",    "The proof type",
          kind,     kRequired, {"porep", "snap", "window", "winning"}};
}

std::vector<Option> FilecoinInput::options(const std::vector<Option>& more) {
  std::vector<Option> all = {
      kind_option(&kind_),
      {"--c1,--vanilla", "FILE",
       "A commit phase 1 (Lotus's c1.json, Damocles's file or the bare JSON), a file from "
       "gen-vanilla, "
       "or files of raw bincode",
       &files_, kRequired},
      {"--miner", "ID", "As in f01000. With the sector's number, a PoRep is checked against them",
       &miner_},
      {"--sector", "N", "The sector's number, if the file lacks it", &sector_},
      {"--sector-size", "SIZE", "Of raw bincode, as in 32GiB", &sector_size_},
      {"--registered-proof", "N",
       "In place of --sector-size: the chain's number or name for the type", &registered_proof_},
      {"--randomness", "HEX", "Of a PoSt in raw bincode", &randomness_},
      {"--first-partition", "N", "Of a WindowPoSt of the old types 5 to 9", &first_partition_},
      {"--comm-r-old", "HEX", "Of a SnapDeals update in raw bincode", &comm_r_old_},
      {"--comm-r-new", "HEX", "Likewise", &comm_r_new_},
      {"--comm-d-new", "HEX", "Likewise", &comm_d_new_}};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

filecoin::Generator FilecoinInput::generator() const {
  filecoin::VanillaInput input = read();
  try {
    return filecoin::Generator::of(input.statement, std::move(input.proofs));
  } catch (const Error& error) {
    throw naming_files(error);
  }
}

bool FilecoinInput::is_raw() const {
  return !(sector_size_ + registered_proof_ + randomness_ + comm_r_old_ + comm_r_new_ + comm_d_new_)
              .empty();
}

filecoin::Statement FilecoinInput::raw_statement(Kind kind) const {
  if (kind == Kind::porep) {
    throw Error(Code::bad_argument,
                "A commit phase 1 holds its own type and public values. Leave out the options for "
                "raw bincode.");
  }
  if (sector_size_.empty() == registered_proof_.empty()) {
    throw Error(Code::bad_argument,
                "Raw bincode needs one of --sector-size and --registered-proof.");
  }
  const filecoin::ProofType type =
      sector_size_.empty()
          ? filecoin::parse_proof_type(kind, registered_proof_)
          : filecoin::proof_type({kind, &filecoin::parse_sector_size(sector_size_)});
  filecoin::Statement statement{kind, type.registered};
  if (kind == Kind::snap) {
    statement.comm_r_old = filecoin::parse_bytes32(comm_r_old_, "--comm-r-old");
    statement.comm_r_new = filecoin::parse_bytes32(comm_r_new_, "--comm-r-new");
    statement.comm_d_new = filecoin::parse_bytes32(comm_d_new_, "--comm-d-new");
  } else {
    statement.randomness = filecoin::parse_bytes32(randomness_, "--randomness");
  }
  return statement;
}

filecoin::VanillaInput FilecoinInput::read() const {
  const Kind kind = filecoin::parse_kind(kind_);
  filecoin::VanillaInput input;
  if (is_raw()) {
    input.statement = raw_statement(kind);
  } else if (files_.size() > 1) {
    throw Error(Code::bad_argument,
                "Only raw bincode can come in several files. Give one file, or the public values "
                "as options.");
  }
  for (const std::string& path : files_) filecoin::append_file(path, input.proofs);
  try {
    if (!is_raw()) input = filecoin::read_vanilla_file(kind, std::move(input.proofs));
  } catch (const Error& error) {
    const char* other_form =
        kind == Kind::porep ? "" : " For raw bincode, give --sector-size and the public values.";
    throw naming_files({error.code(), std::format("{}{}", error.what(), other_form)});
  }
  filecoin::Statement& statement = input.statement;
  if (!miner_.empty()) {
    const auto miner = filecoin::parse_miner(trimmed(miner_));
    statement.prover_id =
        filecoin::prover_id_of(miner ? *miner : parse_number("--miner", miner_, "f01000"));
  }
  if (!sector_.empty()) statement.sector = parse_number("--sector", sector_, "7");
  statement.first_partition = first_partition_;
  filecoin::checked_type(statement);
  return input;
}

Error FilecoinInput::naming_files(const Error& error) const {
  const Code code = error.code();
  if (code != Code::malformed_input && code != Code::vanilla_invalid &&
      code != Code::unsupported_version)
    return error;
  return {code, std::format("{}: {}", printable(join(files_, ", "), 200), error.what()),
          error.faulty_sectors()};
}

}  // namespace sealant::cli
