// Proves witness files as one job and prints each proof in hex:  prove PARAMS WITNESS...
#include <cstdio>
#include <iostream>
#include <sealant/client.hpp>

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: " << argv[0] << " PARAMS WITNESS...\n";
    return 2;
  }
  sealant::client::Job job;
  job.srs = argv[1];
  for (int i = 2; i < argc; ++i) job.partitions.emplace_back(argv[i]);
  try {
    const sealant::client::Result result = sealant::client::Client().prove(job);
    for (const auto& proof : result.proofs) {
      for (const unsigned byte : proof.compressed) std::printf("%02x", byte);
      std::printf("\n");
    }
    for (const auto& [name, duration] : result.phases) {
      std::cerr << name << ": " << duration.count() / 1000 << " us\n";
    }
  } catch (const sealant::client::Error& error) {
    std::cerr << sealant_code_name(error.code()) << ": " << error.what() << "\n";
    return 1;
  }
}
