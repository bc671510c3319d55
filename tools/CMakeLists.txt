find_package(CLI11 REQUIRED)
find_package(ftxui REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(simdutf REQUIRED)

add_executable(sealant
  cli/agent_link.cpp
  cli/bench.cpp
  cli/bench_compare.cpp
  cli/bench_proofs.cpp
  cli/child.cpp
  cli/commands.cpp
  cli/completion.cpp
  cli/control.cpp
  cli/demo.cpp
  cli/doctor.cpp
  cli/export.cpp
  cli/filecoin.cpp
  cli/filecoin_input.cpp
  cli/filecoin_prove.cpp
  cli/filecoin_report.cpp
  cli/filecoin_witness.cpp
  cli/gen.cpp
  cli/help.cpp
  cli/inspect.cpp
  cli/interrupt.cpp
  cli/main.cpp
  cli/manual.cpp
  cli/output.cpp
  cli/params_check.cpp
  cli/params_name.cpp
  cli/parser.cpp
  cli/proof_file.cpp
  cli/prove.cpp
  cli/prove_report.cpp
  cli/repetition.cpp
  cli/status.cpp
  cli/top.cpp
  cli/top_history.cpp
  cli/verify.cpp)
sealant_expose(sealant tools/cli)
sealant_warnings(sealant)
target_link_libraries(sealant PRIVATE
  sealant_client_core sealant_cuda sealant_doctor sealant_filecoin sealant_io sealant_metrics
  sealant_version CLI11::CLI11 ftxui::component nlohmann_json::nlohmann_json simdutf::simdutf)

# The commands only call the libraries and print, so optimising them would only slow the build.
target_compile_options(sealant PRIVATE -O0)
