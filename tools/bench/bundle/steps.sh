# shellcheck shell=bash
# Time-outs, progress, results, and the processes that the rows start.

LOG=$RESULTS/log.txt
FAILED=() BACKGROUND_PIDS=()
# shellcheck disable=SC2034 # end_process takes them by name.
AGENT_PID='' CLIENT_PID='' STEP_PID=''
# Kept back from --limit for cleaning up and printing the table.
CLOSING_SECONDS=15
export SEALANT_RUNTIME_DIR=$WORK/run SEALANT_RECONNECT_TIMEOUT=0 SEALANT_TIMINGS=1

progress() { printf '[%4d s] %s\n' "$SECONDS" "$*" | tee -a "$LOG"; }

# record KEY VALUE. A later line replaces an earlier one of the same scale and key.
record() {
  [[ -n $2 ]] || return 0
  printf '%s\t%s\t%s\n' "${LOG_DOMAIN:-full}" "$1" "$2" >>"$RESULTS/results.tsv"
  progress "    $1 = $2"
}

# wants STEP...: whether the row in hand is to run any of them.
wants() {
  local name
  for name in "$@"; do [[ ,$CHOSEN, != *,$name,* || ,$SKIP, == *,$name,* ]] || return 0; done
  return 1
}

# field NAME [FILE]: every value of that name in some JSON, one a line.
field() { grep -oE "\"$1\": *(\"[^\"]*\"|[^],} ]+)" "${@:2}" | sed -E 's/^"[^"]*": *//; s/"//g'; }

calculate() { awk "BEGIN { printf \"%.4g\", $1 }"; }

# The lesser of $1 and what --limit leaves.
seconds_for() {
  local left=$((LIMIT - CLOSING_SECONDS - SECONDS))
  echo $(($1 < left ? $1 : left))
}

# fail NAME REASON [OUTPUT_FILE]
fail() {
  FAILED+=("$ROW $1")
  progress "FAILED $ROW $1: $2"
  [[ -z ${3:-} ]] || tail -n 12 "$3" | cut -c1-300
  return 1
}

# step NAME SECONDS COMMAND...: the command's output is in $WORK/output, and joins the log.
step() {
  local name=$1 seconds status
  seconds=$(seconds_for "$2")
  ((seconds > 0)) || fail "$name" "no time is left" || return
  progress "$ROW: $name"
  # In the background, so that a signal to this script is handled at once.
  timeout --kill-after 5 "$seconds" "${@:3}" &>"$WORK/output" &
  STEP_PID=$!
  wait "$STEP_PID"
  status=$? STEP_PID=''
  cat "$WORK/output" >>"$LOG"
  case $status in
    0) ;;
    124) fail "$name" "not done after $seconds s" "$WORK/output" ;;
    *) fail "$name" "exit status $status" "$WORK/output" ;;
  esac
}

# await NAME SECONDS PID OUTPUT_FILE COMMAND...: until the command succeeds, while PID lives.
await() {
  local deadline=$((SECONDS + $(seconds_for "$2")))
  until "${@:5}" &>/dev/null; do
    kill -0 "$3" 2>/dev/null || "${@:5}" &>/dev/null || fail "$1" "its process ended" "$4" || return
    ((SECONDS < deadline)) || fail "$1" "out of time" "$4" || return
    sleep 0.05
  done
}

agent_status() { timeout 10 sealant status --json; }
agent_is_ready() { [[ $(agent_status | field ready) == true ]]; }

# start_agent FLAG...
start_agent() {
  end_processes
  (($(seconds_for 1) > 0)) || fail agent "no time is left" || return
  progress "$ROW: sealantd $*"
  rm -rf "$SEALANT_RUNTIME_DIR"
  sealantd --backend "$BACKEND" --params-dir "$WORK" "$@" "${AGENT_FLAGS[@]}" &>"$WORK/agent.log" &
  AGENT_PID=$!
  await agent 120 "$AGENT_PID" "$WORK/agent.log" agent_is_ready
}

# end_process PID_VARIABLE SIGNAL [OUTPUT_FILE]
end_process() {
  local -n pid=$1
  [[ -n $pid ]] || return 0
  kill "-$2" "$pid"
  wait "$pid"
  pid=''
  [[ -z ${3:-} ]] || tail -n 300 "$3" >>"$LOG"
} 2>/dev/null

end_client() { end_process CLIENT_PID KILL "$WORK/client.log"; }

# The agent holds nothing that outlives it, and an orderly exit would spend seconds on unpinning.
end_processes() {
  ((${#BACKGROUND_PIDS[@]} == 0)) || kill "${BACKGROUND_PIDS[@]}" 2>/dev/null
  BACKGROUND_PIDS=()
  end_process STEP_PID TERM
  end_client
  end_process AGENT_PID KILL "$WORK/agent.log"
}
