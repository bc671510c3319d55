// prove PARAMS WITNESS
#include <cstdio>
#include <sealant/client.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  sealant::client::Job job;
  job.srs = argv[1];
  job.partitions.emplace_back(argv[2]);
  const sealant::client::Result result = sealant::client::Client().prove(job);
  for (const std::uint8_t byte : result.proofs[0].compressed) std::printf("%02x", byte);
}
