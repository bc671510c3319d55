#!/usr/bin/env bash
# A witness file that is cut while its job waits gives an error, and not SIGBUS.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/../ipc/agent.sh"

make_circuit
start_agent
quietly sealant drain
SEALANT_RECONNECT_TIMEOUT=10m sealant prove --params porep.params porep-{1,2}.witness >cut.out 2>&1 &
client=$!
eventually "the client has opened its files, and waits" reports '.totals.refusals.bulk.draining > 0' status
: >porep-2.witness
quietly sealant drain --resume
check "the client ends with an error" ends_with 2 "$client"
check "  that names the file" grep -q 'porep-2.witness was cut short' cut.out
eventually "no job is left behind" reports '.jobs == []' status
