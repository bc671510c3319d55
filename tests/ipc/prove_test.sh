#!/usr/bin/env bash
# Proving and control through a real agent: the command line, and the C and C++ examples.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"

make_circuit
start_agent
prove=(prove --params porep.params porep-1.witness porep-2.witness)

check "a job of two partitions is proved" exits 0 sealant "${prove[@]}" -o proofs.bin
mapfile -t proofs <out
check "the first proof is valid" verifies "${proofs[0]}" 1
check "the second proof is valid" verifies "${proofs[1]}" 2
check "the file has both" test "$(od -An -v -tx1 proofs.bin | tr -d ' \n')" == "${proofs[0]}${proofs[1]}"
check "r and s are random" reports '[.jobs[].proofs[]] | unique | length == 4' "${prove[@]}" --count 2
check "unless they are fixed" reports '[.jobs[].proofs] | length == 6 and (unique | length == 1)' \
  "${prove[@]}" --count 6 --concurrency 3 --pause 0.01 -r 1 -s 0x2 --priority Window-PoSt --deadline 900
check "the phases add up" jq -e 'all(.jobs[]; ([.phases[].duration_ns] | add) == .latency_ns)' out
# shellcheck disable=SC2016
check "percentiles are the jobs' latencies" jq -e \
  '([.jobs[].latency_ns] | sort) as $l | .latency_ns | .p50 == $l[2] and .p99 == $l[5]' out
check "the class and peak memory are reported" jq -e \
  '.jobs[0].priority == "window_post" and .peak_memory_bytes.agent > 0' out
small=$(jq -c '.jobs[0]' out)

sealant gen --shape window-post --log-domain 11 --backend cpu --out params >/dev/null
check "a bare name is found in the agent's folder, and a far larger witness takes about as much of the socket" \
  reports ".jobs[0] | .witness_bytes > 50 * $small.witness_bytes and .socket_bytes < 2 * $small.socket_bytes" \
  prove --params window-post.params params/window-post-1.witness params/window-post-1.witness
check "a witness of another circuit is unusable" says 2 srs_mismatch \
  sealant prove --params porep.params params/window-post-1.witness
check "so is a file that is none" says 2 'not a witness file' sealant prove --params porep.params porep.vk
check "so is a missing SRS" says 2 'absent.params.*not_found' sealant prove --params ./absent.params porep-1.witness
check "a path that cannot be written costs no proof" says 2 '^[0-9a-f]{384}$' sealant "${prove[@]}" -o absent/x

check "the C example proves" verifies "$(example_c ./porep.params porep-2.witness)" 2
check "the C++ example proves" verifies "$(example_cpp ./porep.params porep-2.witness porep-1.witness | tail -1)" 1
check "the C example shows an error" says 1 '^not_found: ' example_c absent.params porep-1.witness
check "the C++ example shows an error" says 1 '^not_found: ' example_cpp absent.params porep-1.witness

check "evict succeeds" exits 0 sealant evict porep.params
eventually "the SRS is gone" reports 'all(.srs[]; .name != "porep.params")' status
check "preload succeeds" says 0 'is loaded' sealant preload porep.params
eventually "the SRS is back" reports 'any(.srs[]; .name == "porep.params" and .state == "loaded")' status

hold_job interrupted
kill -INT "$client" && kill -CONT "$client"
check "Ctrl-C ends a client" ends_with 130 "$client"
eventually "and leaves no job or segment behind" reports '.jobs == [] and all(.segments[]; .state == "free")' status

hold_job cancelled
job=$(jq '.jobs[0].id' out)
sealant drain >drain.out &
drain=$!
eventually "the agent drains" reports .draining status
check "a new job is refused" says 1 '\[draining\]' env SEALANT_RECONNECT_TIMEOUT=0 sealant "${prove[@]}"
check "drain waits for the open job" test ! -s drain.out
check "cancel succeeds" exits 0 sealant cancel "$job"
check "drain ends" ends_with 0 "$drain"
kill -CONT "$client"
check "the client fails" ends_with 1 "$client"
check "and knows why" grep -q '\[cancelled\]' held.out
check "an ended job cannot be cancelled" says 2 not_found sealant cancel "$job"
check "the agent resumes" exits 0 sealant drain --resume

SEALANT_RECONNECT_TIMEOUT=10m sealant "${prove[@]}" --json --count 40 --pause 0.2 -r 1 -s 2 >across.json &
client=$!
eventually "a client is at work" reports "any(.recent_jobs[]; .pid == $client)" queue --recent
kill -STOP "$client"
kill -KILL "$agent"
wait "$agent" || true
start_agent
kill -CONT "$client"
check "it outlasts a crash of the agent" ends_with 0 "$client"
check "with the same proofs" jq -e "any(.jobs[]; .reconnects > 0) and all(.jobs[]; .proofs == $small.proofs)" across.json
