# shellcheck shell=bash
# The row for Filecoin's own PoRep circuit, with production's layers and challenges.

# in_background STEP COMMAND PARTITIONS PARAMS
in_background() {
  progress "$ROW: $1, $3 partitions in the background"
  timeout "$(seconds_for 1800)" production-bench "$2" "$CHALLENGES" "$3" "$4" &>"$WORK/$1.json" &
  BACKGROUND_PIDS+=("$!")
}

# record_synthesis STEP PARTITIONS MORE_GIB
record_synthesis() {
  local file=$WORK/$1.json
  cat "$file" >>"$LOG"
  [[ -n $(field synthesis_s "$file") ]] || fail "$1" "its synthesis did not end" "$file" || return
  record "production.$1.s" "$(field synthesis_s "$file")"
  record "production.$1.partitions" "$2"
  record "production.$1.peak_gib" "$(calculate "$(field peak_kib "$file" | tail -n1) / 2^20 + $3")"
}

# The set-up keeps one core busy for minutes, so both syntheses run beside it, under the same load.
row_production() {
  local folder=$WORK/production partitions=10 peer_partitions=2 pool_gib=6 name
  local -x FIL_PROOFS_PARENT_CACHE=$folder/parents FIL_PROOFS_PARAMETER_CACHE=$folder
  CHALLENGES=18
  # A challenge adds 6.1 million rows, so the smallest domain is 2^23.
  if ((${LOG_DOMAIN:-27} < 27)); then
    CHALLENGES=$((LOG_DOMAIN < 23 ? 1 : 1 << (LOG_DOMAIN - 23))) partitions=1 peer_partitions=1 pool_gib=1
  fi
  mkdir -p "$FIL_PROOFS_PARENT_CACHE"
  reserve_huge_pages $((pool_gib << 10))
  start_agent --pool-size "${pool_gib}GiB" || return
  # This writes the parent cache, which the programs below would otherwise race for.
  step "seal a sector" 60 production-bench seal 1 1 - || return
  if wants main; then in_background main prove "$partitions" "$folder/real.params"; fi
  if wants peer && step "any parameters" 60 sealant gen --shape porep --log-domain 4 --backend cpu --out "$folder"; then
    in_background peer bellperson "$peer_partitions" "$folder/porep.params"
  fi
  if wants main; then
    step "set-up at tau" 900 production-bench scalars "$CHALLENGES" 1 "$folder/real.scalars" &&
      step "set-up's group work" 1800 sealant gen --scalars "$folder/real.scalars" --out "$folder" --backend "$BACKEND"
    rm -f "$folder/real.scalars"
    [[ -f $folder/real.params ]] || kill "${BACKGROUND_PIDS[0]}"
  fi
  wait "${BACKGROUND_PIDS[@]:-0}" 2>/dev/null
  BACKGROUND_PIDS=()

  if wants peer; then record_synthesis peer "$peer_partitions" 0; fi
  wants main && record_synthesis main "$partitions" "$pool_gib" || return
  grep '^sealant: ' "$WORK/main.json"
  for name in rows proving_s total_s; do record "production.$name" "$(field "$name" "$WORK/main.json")"; done
  [[ -n $(field total_s "$WORK/main.json") ]] || fail main "it gave no proofs" "$WORK/main.json"
}
