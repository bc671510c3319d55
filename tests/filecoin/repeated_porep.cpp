// Writes that PoRep as Lotus's c1.json, for the benchmark.
#include "tests/filecoin/repeated_porep.h"

#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: repeated_porep SECTOR_SIZE FILE\n";
    return 2;
  }
  std::ofstream file(argv[2]);
  file << sealant::filecoin::to_vanilla_file(sealant::test::repeated_porep(argv[1]));
  return file.flush() ? 0 : 1;
}
