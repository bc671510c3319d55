# shellcheck shell=bash
# The row for Filecoin's own circuits, with production's layers, challenges and sectors.

# synthesize PROVER CIRCUIT SIZE, in the background.
synthesize() {
  exec timeout "$(seconds_for 1800)" production-bench synthesize "$@" &>"$WORK/$2-$1.json"
}

# PoRep's synthesis takes one core, so both run at once. WindowPoSt's takes them all.
synthesize_all() {
  trap 'jobs -p | xargs -r kill; exit' TERM
  if wants synthesis; then
    synthesize sealant porep "$CHALLENGES" &
    synthesize bellperson porep "$CHALLENGES" &
    wait
  fi
  if wants window; then
    synthesize sealant window "$SECTORS" &
    wait
    synthesize bellperson window "$SECTORS" &
    wait
  fi
}

# record_synthesis CIRCUIT PROVER. Our peak includes the segments that the witness would fill.
record_synthesis() {
  local file=$WORK/$1-$2.json key=production.$1.$2 segments
  cat "$file" >>"$LOG"
  [[ -n $(field synthesis_s "$file") ]] || fail "$1 $2" "its synthesis did not end" "$file" || return
  segments=$(field segments_kib "$file")
  record "$key.s" "$(field synthesis_s "$file")"
  record "$key.rows" "$(field rows "$file")"
  record "$key.peak_gib" "$(calculate "($(field peak_kib "$file") + ${segments:-0}) / 2^20")"
}

set_up() {
  local scalars=${PARAMS%.params}.scalars
  step "set-up at tau" 900 production-bench scalars "$CHALLENGES" "$scalars" &&
    step "set-up's group work" 1800 sealant gen --scalars "$scalars" --out "${PARAMS%/*}" --backend "$BACKEND"
  rm -f "$scalars"
}

# measure_whole STEP PROVER PARTITIONS
measure_whole() {
  local name proof digests=''
  step "$1, $3 partitions" 900 production-bench prove "$2" "$CHALLENGES" "$3" "$PARAMS" || return
  grep '^sealant: ' "$WORK/output"
  record "production.$1.partitions" "$3"
  record "production.$1.s" "$(field total_s "$WORK/output")"
  for name in load_s synthesis_s; do record "production.$1.$name" "$(field "$name" "$WORK/output")"; done
  record "production.$1.peak_gib" "$(calculate "$(field peak_kib "$WORK/output") / 2^20")"
  # The agent has verified ours, and the table compares the peer's with them.
  for proof in $(field proof "$WORK/output"); do digests+=$(sha256sum <<<"$proof" | cut -c1-8); done
  record "production.$1.digests" "$digests"
}

measure_production() {
  local pool_gib=$((CHALLENGES < 18 ? 1 : 4))
  reserve_huge_pages $((pool_gib << 10))
  start_agent --pool-size "${pool_gib}GiB" && measure_whole main sealant "$PARTITIONS" || return
  record production.main.pool_gib "$pool_gib"
  record production.main.agent_gib "$(calculate "$(agent_status | field peak_resident_bytes) / 2^30")"
}

# The peer holds the SRS, and four vectors of 32 bytes a row for each partition. 3 GiB are left over.
measure_production_peer() {
  local available fitting
  end_processes
  release_huge_pages
  available=$(awk '/^MemAvailable/ { print $2 }' /proc/meminfo)
  fitting=$((((available << 10) - $(stat -c %s "$PARAMS") - (3 << 30)) / (128 * ROWS)))
  ((fitting > 0)) || fail peer "not one partition fits this machine's memory" || return
  measure_whole peer bellperson $((fitting < PARTITIONS ? fitting : PARTITIONS))
}

row_production() {
  local folder=$WORK/production prover
  local -x FIL_PROOFS_PARENT_CACHE=$folder/parents FIL_PROOFS_PARAMETER_CACHE=$folder
  CHALLENGES=18 SECTORS=2349 PARTITIONS=10
  # A challenge adds 6.1 million rows, so the smallest domain is 2^23.
  if ((${LOG_DOMAIN:-27} < 27)); then
    CHALLENGES=$((LOG_DOMAIN < 23 ? 1 : 1 << (LOG_DOMAIN - 23))) PARTITIONS=2
    SECTORS=$((SECTORS * CHALLENGES / 18))
  fi
  PARAMS=${KEEP:-$folder}/porep-$CHALLENGES-challenges.params
  mkdir -p "$FIL_PROOFS_PARENT_CACHE" "${PARAMS%/*}"
  # This also writes the parent cache, which the programs below would otherwise race for.
  step "count the rows" 60 production-bench rows "$CHALLENGES" || return
  ROWS=$(field rows "$WORK/output")

  # The set-up keeps two cores busy for minutes. Both provers' syntheses run under that load.
  synthesize_all &
  BACKGROUND_PIDS=("$!")
  if wants setup main peer && [[ ! -f $PARAMS ]]; then set_up; fi
  wait "${BACKGROUND_PIDS[@]}"
  BACKGROUND_PIDS=()
  for prover in sealant bellperson; do
    if wants synthesis; then record_synthesis porep "$prover"; fi
    if wants window; then record_synthesis window "$prover"; fi
  done

  [[ -f $PARAMS ]] || return 0
  if wants main; then measure_production; fi
  if wants peer; then measure_production_peer; fi
}
