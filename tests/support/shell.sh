# shellcheck shell=bash
# For tests written in bash: a scratch folder, checks, and waiting for a condition.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
SCRATCH=$(mktemp -d)
export ROOT

clean_up() {
  local job
  {
    for job in $(jobs -p); do kill -KILL "$job" || true; done
    wait
  } 2>/dev/null
  rm -rf --one-file-system "$SCRATCH"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# ctest shows this status as a skip.
skip() {
  echo "SKIPPED: $*"
  exit 77
}

# check DESCRIPTION COMMAND...
check() {
  "${@:2}" || fail "$1"
  echo "ok: $1"
}

not() { ! "$@"; }

# eventually DESCRIPTION COMMAND...: waits up to three minutes for the command to succeed.
eventually() {
  local deadline=$((SECONDS + 180))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "$1"
    sleep 0.1
  done
  echo "ok: $1"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && false; }
}
