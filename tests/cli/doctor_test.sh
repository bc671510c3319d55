#!/usr/bin/env bash
# `sealant doctor` on real files, programs and agents. tests/doctor has the machines that we lack.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/../ipc/agent.sh"

# finds CHECK LEVEL PATTERN ARGUMENT...
finds() {
  reports "any(.. | objects; .check == \"$1\" and .level == \"$2\" and (.detail + .fix | test(\"$3\")))" \
    doctor --params-dir params "${@:4}"
}

mkdir bin
with_marker() { { cat /bin/true && printf '%s' "$2"; } >"bin/$1" && chmod +x "bin/$1"; }
with_marker lotus 'SEALANT-LINKED:proofs-api:19.1.0;'
with_marker bellperson 'SEALANT-LINKED:supraseal-c2:0.1.2;'
printf '#!/bin/sh\nexec lotus\n' >bin/wrapper
check "a patched program holds Sealant" says 0 'filecoin-proofs-api 19.1.0' sealant doctor --program bin/lotus
check "  by its name on the PATH too" exits 0 env PATH="$PWD/bin:$PATH" sealant doctor --program lotus
{ head -c $((1024 * 1024 - 20)) /dev/zero && printf 'SEALANT-LINKED:proofs-api:19.1.0;'; } >bin/large
check "  also where its marker spans two reads" says 0 'filecoin-proofs-api 19.1.0' sealant doctor --program bin/large
check "the drop-in is told apart" says 0 'still synthesises' sealant doctor --program bin/bellperson
check "one plain program among others is a problem" says 1 'sealant-patch' sealant doctor --program bin/lotus /bin/true
check "the program that seeks the marker has none" exits 1 sealant doctor --program sealant
check "a script is named" says 1 'is a script' sealant doctor --program bin/wrapper
check "a missing program is unusable" says 2 absent sealant doctor --program bin/absent

check "an empty folder lacks all of 32 GiB" finds sector_size warning \
  'porep-32g, snap-32g, window-32g, winning-32g.*CACHE=params lotus fetch-params 32GiB'
quietly sealant filecoin gen-params --type window --sector-size 2KiB --out params
check "a size that is begun lacks the rest" finds sector_size warning 'lack porep-2k, snap-2k, winning-2k'
check "  and no other size is asked for" not grep -q 32g out
check "  unless it is named" finds sector_size warning 'fetch-params 64GiB' --sector-size 64g

start_agent
check "a sound agent is ok" finds agent ok running
check "  and its own limits are read" grep -q 'for the agent' out
unset SEALANT_PARAMS_DIR FIL_PROOFS_PARAMETER_CACHE
has_files() { reports "any(.findings[]; .check == \"params\" and (.detail | startswith(\"$1:\")))" doctor; }
check "with no option, the agent's folder is checked" has_files "$SCRATCH/params"
check "  by params check too" says 0 "$SCRATCH/params/v28-" sealant params check window-2k
FIL_PROOFS_PARAMETER_CACHE=bin check "  but the folder of Lotus's variable comes first" has_files bin
quietly sealant drain
eventually "a drain is shown" finds drain warning 'drain --resume'
kill "$agent" && wait "$agent"
check "a stopped agent's folder is not" not has_files "$SCRATCH/params"

echo x >params/cut.params
SEALANT_PRELOAD=cut.params start_agent
check "a preload that failed is a problem" finds preload problem cut.params
