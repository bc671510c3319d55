#!/usr/bin/env bash
# `sealant doctor --prove`, with a real agent and gateway, and test parameters that a manifest lists.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/../ipc/agent.sh"
unset SEALANT_PARAMS_DIR
export SEALANT_DIGESTS=warn

prove=(sealant doctor --prove --params-dir params)
address=unix://$SCRATCH/gateway.sock
classes() { sealant --json queue --recent | jq -c '[.recent_jobs[].priority]'; }
has_classes() { [[ $(classes) == "$1" ]]; }

mkdir params
check "a folder without parameters is named" says 2 'params has no .params file for winning-32g' "${prove[@]}"
quietly sealant filecoin gen-params --type window --backend cpu --out params
params=$(echo params/*.params) key=$(echo params/*.vk)
check "without an agent it says so" says 1 no_agent "${prove[@]}"
check "--gateway needs --prove" says 2 'go with --prove' sealant doctor --gateway "$address"

start_agent
check "parameters that nothing vouches for are a problem" says 1 "problem +window-2k .*Filecoin's key" "${prove[@]}"
kill "$agent" && wait "$agent"
jq -n --arg name "${params##*/}" --arg digest "$(b2sum "$params" | cut -c1-32)" '{($name): {$digest}}' >params/parameters.json
start_agent

check "each type that has a file is proved and verified" says 0 'warning +window-2k +[0-9.]+ m?s for 1 partition.*node.s .vk' "${prove[@]}"
check "  with what its key is worth" grep -q 'from a test set-up' out
eventually "  and the agent says why it waited" grep -q 'jobs for window-2k wait until the whole file is hashed' agent.log
for line in version agent cards driver processor memory disk; do
  check "  and the $line" grep -qE "^$line +[^ ]" out
done
check "  or as JSON" reports '.problems == 0 and .findings[0].proof_s > 0 and (.setting.cards | test("CPU"))' "${prove[@]:1}"
eventually "a made-up PoSt runs as bulk work" has_classes '["bulk","bulk"]'
check "a type that is asked for must have a file" says 2 'no .params file for porep-2k' "${prove[@]}" --type window porep

# The gateway is built without TSan, which therefore cannot see how its threads hand objects over.
TSAN_OPTIONS=report_bugs=0 sealant-gateway --listen "$address" 2>gateway.log &
eventually "the gateway listens" test -S gateway.sock
check "a gateway gets no PoSt unasked" says 2 'only if --type names it' "${prove[@]}" --gateway "$address"
mkdir keys && cp "$key" keys
check "  and proves one if asked, for a node that has only keys" says 0 'window-2k .*valid under' \
  sealant doctor --prove --params-dir keys --sector-size 2KiB --gateway "$address" --type window
eventually "  which the agent saw" has_classes '["bulk","bulk","window_post"]'
check "an absent gateway is a problem" says 1 'problem +window-2k +The gateway at .*absent.sock gave no proof' \
  "${prove[@]}" --gateway "unix://$SCRATCH/absent.sock" --type window

# A sound key of the right size, whose first two inputs have changed places.
{ head -c 868 "$key" && tail -c +965 "$key" | head -c 96 && tail -c +869 "$key" | head -c 96 && tail -c +1061 "$key"; } >other.vk
cp other.vk "$key"
check "a .vk of other parameters is named" says 1 "problem +window-2k .*$key, which belongs to other parameters" "${prove[@]}"
check "  and its command moves that file" grep -q "mv $key $key.bad" out
cp other.vk keys/*.vk
check "so is a key that a gateway's agent does not share" says 1 'keys/.*\.vk .*made with other parameters' \
  sealant doctor --prove --params-dir keys --sector-size 2KiB --gateway "$address" --type window
truncate -s 900 "$key"
check "so is one that is cut short" says 1 "problem +window-2k +$key" "${prove[@]}"
rm "$key"
check "without a .vk, the parameters' own key decides" says 0 'valid under the node.s .params' "${prove[@]}"
