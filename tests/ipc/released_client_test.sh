#!/usr/bin/env bash
# The client library and the config of version 0.1.0, taken from the history, against this agent.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"
need git cmake
released=0900ef8
git -C "$ROOT" cat-file -e "$released^{commit}" 2>/dev/null || skip "this checkout lacks commit $released"

mkdir old
git -C "$ROOT" archive "$released" | tar -x -C old
quietly cmake -S old -B old/build -DSEALANT_CLIENT_ONLY=ON
quietly cmake --build old/build --target sealant_client
"${CC:-cc}" old/ipc/client/examples/prove.c -I old/ipc/client/include -L old/build/lib -lsealant \
  -Wl,-rpath,"$PWD/old/build/lib" -o old_prove

# Each of its settings that needs no particular machine, as its example shows it.
sed -nE 's/^#([a-z_]+ = )/\1/p' old/agent/sealantd.toml |
  grep -vE '^(manifest|runtime_dir|state_dir|socket_group|log_file|metrics_listen) ' >old.toml
export SEALANT_CONFIG=$PWD/old.toml
make_circuit
start_agent

for witness in 1 2; do
  check "the released client gets a proof" exits 0 ./old_prove ./porep.params "porep-$witness.witness"
  check "which verifies" verifies "$(<out)" "$witness"
done
check "and an error's code and text" says 1 '^not_found: .*missing.params' ./old_prove missing.params porep-1.witness
