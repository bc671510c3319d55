// The CPU platform, through the suite that every platform must pass.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/backend_suite.h"

using sealant::prover::make_cpu_platform;
using namespace sealant::test;

TEST_CASE("CPU: corners") { check_corners(*make_cpu_platform(), {}); }
TEST_CASE("CPU: layouts of a witness") { check_layouts(*make_cpu_platform(), {}); }
TEST_CASE("CPU: bad witnesses") { check_bad_witnesses(*make_cpu_platform(), {}); }
TEST_CASE("CPU: feeding") { check_feeding(*make_cpu_platform(), {}); }
TEST_CASE("CPU: Filecoin's shapes") { check_filecoin_shapes(*make_cpu_platform(), {}, 12); }
TEST_CASE("CPU: work on points") { check_point_work(*make_cpu_platform()); }
TEST_CASE("CPU: public encodings") { check_encoding_vectors(*make_cpu_platform()); }
TEST_CASE("CPU: public products") { check_msm_vectors(*make_cpu_platform(), {}); }
