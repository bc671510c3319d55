# shellcheck shell=bash
# The rows. The agent and the peer each pin the whole SRS, so they never run at the same time.

WINNING=$WORK/winning-post

# generate SHAPE FOLDER FLAG...
generate() {
  local scale=()
  # WinningPoSt is small as it is.
  [[ -z $LOG_DOMAIN || ($1 == winning && $LOG_DOMAIN -ge 19) ]] || scale=(--log-domain "$LOG_DOMAIN")
  step "generate $1 ${*:3}" 300 sealant gen --shape "$1" --out "$2" --backend "$BACKEND" "${scale[@]}" "${@:3}"
}

need_winning_files() { compgen -G "$WINNING/*.witness" >/dev/null || generate winning "$WINNING" --witnesses 1; }

# use_files PARAMS_FOLDER WITNESS_FOLDER CALLS: sets PARAMS, WITNESSES, and JOB for c2-bench.
use_files() {
  local params=("$1"/*.params) witness
  PARAMS=${params[0]} WITNESSES=("$2"/*.witness) JOB=(--params "${params[0]}" --calls "$3")
  for witness in "${WITNESSES[@]:0:2}"; do JOB+=(--witness "$witness"); done
}

# check_proofs KEY FOLDER PARAMS: verifies them, and records a digest to compare their bytes by.
check_proofs() {
  local proof
  for proof in "$2"/proof-*.hex; do
    proof=${proof##*/proof-}
    timeout 60 sealant verify --vk "$3" --proof "$2/proof-$proof" --inputs "$2/inputs-${proof%.hex}.txt" &>"$WORK/output" && continue
    record "$1.proofs" invalid
    fail "$1" "proof ${proof%.hex} does not verify" "$WORK/output"
    return
  done
  record "$1.proofs" "$(cat "$2"/proof-*.hex | sha256sum | cut -c1-16)"
}

# collect KEY FOLDER PARAMS
collect() {
  record "$1.s" "$(field median_s "$2/result.json")"
  check_proofs "$@"
}

# start_pool_agent FLAG...: with the row's pool, and WinningPoSt's SRS if it will be needed.
start_pool_agent() {
  local preload=()
  if wants winning; then preload=(--preload "$WINNING"/*.params); fi
  start_agent --pool-size "${POOL_MIB}MiB" "${preload[@]}" "$@"
}

# ours STEP RUNS CLIENTS: the timed runs. Then the clients go on proving, until end_client.
ours() {
  local out=$WORK/$ROW/$1
  progress "$ROW: $1 through the drop-in"
  SEALANT_PRIORITY=$PRIORITY c2-bench-drop-in "${JOB[@]}" --out "$out" --warm-ups 1 --runs "$2" \
    --then-clients "$3" &>"$WORK/client.log" &
  CLIENT_PID=$!
  await "$1" 240 "$CLIENT_PID" "$WORK/client.log" test -f "$out/result.json" || return
  grep -oE '"warm_ups_s.*, "proofs' "$out/result.json" | cut -c1-200 | sed 's/, "proofs//'
  # The phases of the last timed call.
  awk '/^\{/ { printf "%s", last; exit } /^sealant: / { call = call $0 "\n" } /total/ { last = call; call = "" }' "$WORK/client.log"
  collect "$ROW.$1" "$out" "$PARAMS"
}

measure_main() {
  local clients=0 status
  if wants winning; then clients=1; fi
  if wants busy; then clients=2; fi
  record "$ROW.main.cached_percent" "$(cached_percent "$PARAMS")"
  start_pool_agent && ours main "$RUNS" "$clients" || return
  status=$(agent_status)
  record "$ROW.main.load_s" "$(field load_s "$WORK/$ROW/main/result.json")"
  record "$ROW.main.huge_pages" "$(field huge_pages <<<"$status")"
  record "$ROW.main.peak_gib" "$(calculate "$(field peak_resident_bytes <<<"$status") / 2^30")"
  record "$ROW.srs_gib" "$(calculate "$(stat -c %s "$PARAMS") / 2^30")"
  if wants busy; then measure_busy; fi
  if wants winning; then measure_winning main; fi
  end_client
}

# By the agent's own account, and by the driver's.
measure_busy() {
  local before after
  sleep 2
  before=$(agent_status)
  if [[ $BACKEND == cuda ]]; then
    step busy 40 bash -c 'timeout 16 nvidia-smi --query-gpu=utilization.gpu --format=csv,noheader,nounits -lms 200; true' || return
    record "$ROW.busy.driver_percent" "$(awk '/^[0-9]+$/ { sum += $1; n++ } END { if (n) printf "%.1f", sum / n }' "$WORK/output")"
  else
    step busy 40 sleep 3 || return
  fi
  after=$(agent_status)
  change() { echo "($(field "$1" <<<"$after" | head -n1) - $(field "$1" <<<"$before" | head -n1))"; }
  record "$ROW.busy.percent" "$(calculate "100 * $(change busy_ns) / $(change taken_at_ns)")"
}

# measure_winning STEP: while that step's clients keep the agent busy.
measure_winning() {
  local out=$WORK/$ROW/$1-winning params=("$WINNING"/*.params)
  step "WinningPoSts during $1" 120 env SEALANT_PRIORITY=winning_post c2-bench-drop-in --params "${params[0]}" \
    --witness "$WINNING"/*.witness --out "$out" --runs "$WINNING_RUNS" --pause-ms 200 || return
  kill -0 "$CLIENT_PID" || fail "$1-winning" "the load ended early" "$WORK/client.log" || return
  record "$ROW.$1.winning.max_s" "$(field max_s "$out/result.json")"
  collect "$ROW.$1.winning" "$out" "${params[0]}"
}

measure_distinct() {
  local start
  [[ -n $AGENT_PID ]] || start_pool_agent --preload "$PARAMS" || return
  step "read ten witnesses" 60 bash -c 'cat "$@" >/dev/null' - "${WITNESSES[@]}" || return
  start=$EPOCHREALTIME
  step distinct 90 sealant prove --params "$PARAMS" "${WITNESSES[@]}" || return
  record "$ROW.distinct.s" "$(calculate "$EPOCHREALTIME - $start")"
}

# measure_cap GIB CLIENTS
measure_cap() {
  start_pool_agent --gpu-memory "$1GiB" && ours "cap$1" 1 "$2" || return
  record "$ROW.cap$1.gpu_gib" "$(calculate "$(agent_status | field allocated_bytes | head -n1) / 2^30")"
  if (($2 > 0)); then measure_winning "cap$1"; fi
}

measure_smallest_cap() { if wants winning; then measure_cap 10 1; else measure_cap 10 0; fi; }

# With only `winning` and `cap10`, the WinningPoSts are wanted under that cap alone.
measure_uncapped() {
  if wants main busy || { wants winning && ! wants cap10; }; then measure_main; fi
}

# measure_peer SECONDS FLAG...
measure_peer() {
  local out=$WORK/$ROW/peer
  end_processes
  release_huge_pages
  read_file "cache the SRS" "$PARAMS" || return
  record "$ROW.peer.cached_percent" "$(cached_percent "$PARAMS")"
  step peer "$1" c2-bench-published "${JOB[@]}" --out "$out" "${@:2}" || return
  record "$ROW.peer.load_s" "$(field load_s "$out/result.json")"
  collect "$ROW.peer" "$out" "$PARAMS"
}

measure_disk() {
  local start
  start_agent --pool-size 128MiB && drop_from_cache "$PARAMS" || return
  start=$EPOCHREALTIME
  read_file "read the disk" "$PARAMS" iflag=direct || return
  record "$ROW.disk.read_s" "$(calculate "$EPOCHREALTIME - $start")"
  step "load from disk" 120 c2-bench-drop-in --params "$PARAMS" --out "$WORK/$ROW/disk" || return
  record "$ROW.disk.load_s" "$(field load_s "$WORK/$ROW/disk/result.json")"
  record "$ROW.disk.method" "$(agent_status | field read_method | head -n1)"
}

# prepare PRIORITY POOL_MIB: huge pages are reserved before the page cache breaks up free memory.
prepare() {
  PRIORITY=$1 POOL_MIB=$2
  if [[ -n $LOG_DOMAIN ]] && ((LOG_DOMAIN < 27)); then POOL_MIB=$((($2 >> (27 - LOG_DOMAIN)) / 64 * 64 + 256)); fi
  if wants main busy winning distinct cap22 cap10; then reserve_huge_pages "$POOL_MIB"; fi
  if wants winning; then need_winning_files; fi
}

row_porep() {
  local witnesses=2
  if wants distinct; then witnesses=10; fi
  prepare bulk 12288 && generate porep "$WORK/porep" --witnesses "$witnesses" --full-width 1.5 || return
  use_files "$WORK/porep" "$WORK/porep" 10
  measure_uncapped
  if wants distinct; then measure_distinct; fi
  if wants cap22; then measure_cap 22 0; fi
  if wants cap10; then measure_smallest_cap; fi
  if wants peer; then measure_peer 240 --warm-ups 1; fi
  if wants disk; then measure_disk; fi
}

row_snap() {
  # Like PoRep, the real circuit is nearly all SHA-256.
  prepare bulk 12288 && generate snap "$WORK/snap" --witnesses 2 --full-width 1.5 || return
  use_files "$WORK/snap" "$WORK/snap" 10,6
  if wants main; then measure_main; fi
  if wants peer; then measure_peer 300 --warm-ups 1; fi
}

row_window() {
  local witness_folder=$WORK/window
  prepare window_post 16384 || return
  # The SRS has 57 GiB and the witness 15.
  if ((${LOG_DOMAIN:-27} >= 27 && $(free_gib "$WORK") < 76)); then
    make_ram_folder 17 || fail witness "neither the disk nor a RAM disk has room for it" || return
    witness_folder=$RAM_FOLDER
  fi
  generate window "$witness_folder" --witnesses 1 --no-params && generate window "$WORK/window" --witnesses 0 || return
  use_files "$WORK/window" "$witness_folder" 1
  measure_uncapped
  if wants cap10; then measure_smallest_cap; fi
  if wants peer; then measure_peer 420 --consume 1; fi
}

row_winning() {
  prepare winning_post 256 && need_winning_files || return
  use_files "$WINNING" "$WINNING" 1
  if wants main; then RUNS=$WINNING_RUNS measure_main; fi
  if wants peer; then measure_peer 60 --warm-ups 1 --runs 3; fi
}

# measure_kernels STEP 'FIELD...' COMMAND...
measure_kernels() {
  local name
  wants "$1" && step "$1" 180 "${@:3}" || return 0
  cp "$WORK/output" "$RESULTS/kernels-$1.json"
  for name in $2; do record "kernels.$1.$name" "$(field "$name" "$WORK/output" | head -n1)"; done
}

row_kernels() {
  local bench=(sealant bench --json --backend "$BACKEND" --log-domain "${LOG_DOMAIN:-27}")
  measure_kernels main 'ntt_ms msm_g1_ms' "${bench[@]}"
  measure_kernels peer 'ntt_ms msm_g1_ms' sppark-bench "${LOG_DOMAIN:-27}"
  measure_kernels skew 'witness_random_ms witness_repeated_ms witness_ones_ms' "${bench[@]}" --no-kernels --skew
}

row_cpu() {
  local name digest
  mkdir -p "$WORK/cpu" && BACKEND=cpu start_agent --pool-size 512MiB || return
  for name in sha256 poseidon; do
    step "$name" 1800 bellperson-cpu "$name" "${LOG_DOMAIN:-20}" "$RUNS" "$WORK/cpu" || continue
    # The program has compared the bytes, and the agent has verified them.
    digest=$(field proof "$WORK/output" | sha256sum | cut -c1-16)
    record "cpu.$name.s" "$(field sealant_s "$WORK/output")"
    record "cpu.$name.peer.s" "$(field peer_s "$WORK/output")"
    record "cpu.$name.proofs" "$digest"
    record "cpu.$name.peer.proofs" "$digest"
  done
}

# run_tests STEP PROGRAM_PREFIX [VARIABLE=VALUE...]
run_tests() {
  local program outcome=passed
  wants "$1" || return 0
  for program in "$HERE/bin/$2"*; do
    step "$1 ${program##*/}" 200 env "${@:3}" "$program" || outcome=failed
    tail -n 3 "$WORK/output"
  done
  record "tests.$1" "$outcome"
}

row_tests() {
  local -x SEALANT_BIN_DIR=$HERE/bin
  [[ ! -d $HERE/data ]] || local -x SEALANT_TEST_DATA=$HERE/data
  local clean=(-u SEALANT_RUNTIME_DIR -u SEALANT_RECONNECT_TIMEOUT -u SEALANT_TIMINGS)
  [[ $BACKEND != cuda ]] || clean+=(SEALANT_TEST_REQUIRE_GPU=1)
  run_tests cuda test_cuda "${clean[@]}"
  run_tests agent test_agent "${clean[@]}" "SEALANT_TEST_BACKEND=$BACKEND"
  run_tests cap22 test_cuda "${clean[@]}" SEALANT_TEST_GPU_MEMORY=22GiB
  run_tests cap10 test_cuda "${clean[@]}" SEALANT_TEST_GPU_MEMORY=10GiB
}
