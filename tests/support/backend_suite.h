// What every platform and back end must get right. Call each function from a TEST_CASE of its own:
// they declare sections, which `-c NAME` selects.
#pragma once

#include "prover/platform.h"

namespace sealant::test {

/// The circuits of corners(), raw and packed.
void check_corners(prover::Platform& platform, const prover::BackendOptions& options);

/// Blocks of many sizes, encodings and orders, over one and many extents.
void check_layouts(prover::Platform& platform, const prover::BackendOptions& options);

/// Each fails its own partition, and neither neighbour.
void check_bad_witnesses(prover::Platform& platform, const prover::BackendOptions& options);

/// 17 partitions, ends of batches, stops at checkpoints, and changes of the SRS.
void check_feeding(prover::Platform& platform, const prover::BackendOptions& options);

/// Two witnesses of each of Filecoin's shapes, scaled to this domain.
void check_filecoin_shapes(prover::Platform& platform, const prover::BackendOptions& options,
                           unsigned log_domain);

/// multiply_generator against blst, and decode_points on each kind of bad encoding.
void check_point_work(prover::Platform& platform);

/// Public data: zkcrypto's encodings of the generators' multiples, and the Sapling parameters.
void check_encoding_vectors(prover::Platform& platform);

/// Public data: EIP-2537's products in G1 and G2, each through a proof's sums.
void check_msm_vectors(prover::Platform& platform, const prover::BackendOptions& options);

}  // namespace sealant::test
