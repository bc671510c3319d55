// Makes one Filecoin proof through libsealant.so, and prints the call's time for the benchmark.
//
//     c_api_call TYPE VANILLA_FILE PROOF_FILE
#include <sealant/client.hpp>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "prover/filecoin/vanilla/file.h"

namespace {

namespace client = sealant::client;
namespace filecoin = sealant::filecoin;

filecoin::VanillaInput read_input(const char* kind, const char* path) {
  std::vector<std::byte> bytes(std::filesystem::file_size(path));
  std::ifstream(path).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return filecoin::read_vanilla_file(filecoin::parse_kind(kind), std::move(bytes));
}

client::VanillaJob job_of(const filecoin::VanillaInput& input) {
  const filecoin::Statement& statement = input.statement;
  return {
      .kind = static_cast<client::Kind>(statement.kind),
      .registered_proof = statement.registered_proof,
      .vanilla_proofs = {{reinterpret_cast<const char*>(input.proofs.data()), input.proofs.size()}},
      .prover_id = statement.prover_id,
      .sector = statement.sector,
      .randomness = statement.randomness,
      .comm_r_old = statement.comm_r_old,
      .comm_r_new = statement.comm_r_new,
      .comm_d_new = statement.comm_d_new};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: c_api_call TYPE VANILLA_FILE PROOF_FILE");
  const filecoin::VanillaInput input = read_input(argv[1], argv[2]);

  const auto start = std::chrono::steady_clock::now();
  const client::Result result = client::Client().prove_vanilla(job_of(input));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  std::ofstream out(argv[3]);
  for (const client::Proof& proof : result.proofs) {
    out.write(reinterpret_cast<const char*>(proof.compressed), sizeof proof.compressed);
  }
  if (!out.flush()) throw std::runtime_error(std::string("cannot write ") + argv[3]);
  std::printf("{\"total_s\": %f}\n", took.count());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
