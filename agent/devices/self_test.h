// A small proof that each back end must get right before it is given work.
#pragma once

#include <memory>

#include "ipc/witness/writer.h"
#include "prover/platform.h"
#include "prover/setup/circuit.h"

namespace sealant::agent {

class SelfTest {
 public:
  explicit SelfTest(prover::Platform& platform);

  /// Throws device_failed for a wrong result, and whatever the back end throws.
  void run(prover::Backend& backend) const;

 private:
  prover::setup::Circuit circuit_;
  std::shared_ptr<const prover::Srs> srs_;
  witness::Buffer witness_;
  prover::Pin pin_;
};

}  // namespace sealant::agent
