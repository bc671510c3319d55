find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)

# Only decisions and bookkeeping happen here, so more optimisation would only slow the build.
add_compile_options($<$<CONFIG:Release>:-O1>)
set_source_files_properties(config/flags.cpp config/toml.cpp config/settings.cpp system/log.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

sealant_library(sealant_agent
  EXPOSE agent
  SOURCES
    config/config.cpp config/flags.cpp config/settings.cpp config/toml.cpp
    devices/lane_thread.cpp devices/self_test.cpp devices/workers.cpp
    jobs/job.cpp jobs/jobs.cpp jobs/report.cpp
    policy/budget.cpp policy/cache_plan.cpp policy/dispatcher.cpp policy/pool_ledger.cpp
    policy/stopwatch.cpp policy/turns.cpp
    pool/pool.cpp pool/segments.cpp
    socket/client_jobs.cpp socket/connections.cpp socket/requests.cpp
    srs/cache.cpp srs/claim.cpp srs/digests.cpp srs/disk.cpp srs/entry.cpp
    srs/files.cpp srs/preloads.cpp
    srs/preparation.cpp srs/scan.cpp
    system/hole_guard.cpp system/host.cpp system/log.cpp system/log_output.cpp system/loop.cpp
    system/systemd.cpp system/thread_pool.cpp
    vanilla/vanilla_jobs.cpp vanilla/vanilla_source.cpp
    context.cpp daemon.cpp format.cpp pipeline.cpp runtime_folder.cpp service.cpp startup.cpp
  PUBLIC sealant_filecoin sealant_ipc sealant_prover
  PRIVATE sealant_cuda sealant_metrics sealant_version CLI11::CLI11 spdlog::spdlog
          tomlplusplus::tomlplusplus)

add_executable(sealantd main.cpp)
sealant_warnings(sealantd)
target_link_libraries(sealantd PRIVATE sealant_agent)
