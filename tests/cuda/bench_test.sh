#!/usr/bin/env bash
# `sealant bench` on the CPU. The earlier runs are edited, so that no check depends on speed.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/../ipc/agent.sh"

small=(bench --backend cpu --shape porep --log-domain 7 --partitions 2)
total='porep 2^7 x2'

check "it names the build and times the phases" reports \
  ".commit != \"\" and .device != \"\" and .timings_ms[\"$total/phase h_msm\"] > 0" "${small[@]}"
jq '.timings_ms |= map_values(1e9)' out >slow.json
jq ".timings_ms[\"$total/phase ntt\"] = -1" slow.json >quick-ntt.json
jq '.version = 2' slow.json >newer.json
jq '.timings_ms = {}' slow.json >other.json
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' slow.json; } >windows.json
iconv -t UTF-16 slow.json >wide.json

check "a faster run passes" says 0 '^None of' sealant "${small[@]}" --compare slow.json
check "so it does from Windows" says 0 '^None of' sealant "${small[@]}" --compare windows.json
check "a slower phase is named" says 1 'Slower: .*/phase ntt,' sealant "${small[@]}" --compare quick-ntt.json
check "and no other" test "$(grep -c Slower out)" = 1

check "skewed witnesses give valid proofs" reports \
  '[.witness_random_ms, .witness_repeated_ms, .witness_ones_ms] | all(. > 0)' bench --backend cpu --skew --log-domain 7

check "a newer report" says 2 'newer version' sealant "${small[@]}" --compare newer.json
check "another run's report" says 2 'none of this run' sealant "${small[@]}" --compare other.json
check "UTF-16" says 2 'not a benchmark report' sealant "${small[@]}" --compare wide.json
check "no report" says 2 'not a benchmark report' sealant "${small[@]}" --compare /dev/null
check "nothing to time" says 2 'need --shape' sealant bench --backend cpu
check "a domain out of range" says 2 '4 to 27' sealant bench --log-domain 28
check "a size with no number" says 2 'lots' sealant "${small[@]}" --gpu-memory lots
