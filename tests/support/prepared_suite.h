// What every platform and back end must get right about prepared bases.
#pragma once

#include <string>

#include "io/base/system.h"
#include "prover/prepared/prepare.h"
#include "prover/setup/circuit.h"
#include "tests/support/files.h"

namespace sealant::test {

/// A synthetic circuit with the shape of one of Filecoin's. PoRep's has bit rows.
prover::setup::Circuit shaped(const char* name, unsigned log_domain);

/// A circuit with a parameter file from the default secrets.
class PreparedFixture {
 public:
  PreparedFixture(prover::Platform& platform, prover::setup::Circuit made);

  /// Writes `path`.
  void prepare(const prover::prepared::Options& options = {}) const;
  void prepare_from_secrets() const;
  /// With the bases at `path`.
  [[nodiscard]] std::shared_ptr<const prover::Srs> load() const;

  const prover::setup::Circuit circuit;
  const TempDir folder;
  const Fd params;
  const std::string path;
  prover::prepared::CircuitRows rows;

 private:
  prover::Platform& platform_;
};

/// multiply_points and run_butterflies against blst.
void check_point_multiples(prover::Platform& platform);

/// The transforms over the group give the bytes that the set-up's secrets do.
void check_preparing(prover::Platform& platform, unsigned log_domain);

/// Corners, Filecoin's shapes at this domain, and an unsatisfied row.
void check_prepared_proofs(prover::Platform& platform, const prover::BackendOptions& options,
                           unsigned log_domain);

}  // namespace sealant::test
