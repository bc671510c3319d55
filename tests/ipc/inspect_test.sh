#!/usr/bin/env bash
# status, queue and trace on an agent in each of its states, and on copies of its queue file.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"

make_circuit
start_agent
sealant prove --params porep.params porep-1.witness porep-2.witness >/dev/null
exits 2 sealant prove --params absent.params porep-1.witness
hold_job $'a"\n\e[2J'

check "a running agent is a yes" says 0 '^State +running' sealant status
for shown in 'Fall-back|Back end +cpu' '^porep.params +loaded.*INSECURE' 'not_found: .*absent.params' '^Pool .* of 16.0 MiB'; do
  check "status shows $shown" grep -Eq "$shown" out
done
check "the queue shows the job, and its client's name as text" \
  says 0 'a"\\n\\x1b\[2J\[[0-9]+\] +bulk +porep.params +[0-9]+/4000' sealant queue
eventually "it says what the job waits for and how long it needs" \
  reports '.jobs[0] | (.waits_for | test("client")) and .remaining_ns > 0' queue
check "it lists the segments" reports '.segments | length > 1' queue --segments
check "a single frame of top has its figures" says 0 'Memory in use [1-9]' sealant top --interval 0.1

check "a trace is written" says 0 'Wrote [0-9]+ jobs' sealant trace -o trace.json
check "it has the client, the device and the verifier" jq -e \
  '["client", "cpu", "verify"] - [.traceEvents[] | select(.name == "thread_name").args.name] == []' trace.json
check "each partition has its phases, whichever was parsed first" jq -e \
  '[.traceEvents[] | select(.name == "ntt").args.partition] | sort == [0, 1]' trace.json
# shellcheck disable=SC2016
check "no two slices of a thread overlap" jq -e '[.traceEvents[] | select(.ph == "X")] | group_by(.tid) |
  all(. as $s | all(range(1; length); $s[.].ts + 0.001 >= $s[. - 1].ts + $s[. - 1].dur))' trace.json

kill -STOP "$agent"
eventually "a stopped process is hung" reports '.state == "hung"' status
check "which is a no" says 1 'hung \(no heartbeat for' sealant status
check "its queue can be read" says 1 '/4000' sealant queue
check "its metrics say so" says 0 'state="hung"} 1' sealant metrics
check "a control command does not hang with it" says 1 'agent is hung' sealant cancel 1
check "nor does a proof" says 1 'agent is hung' \
  env SEALANT_RECONNECT_TIMEOUT=1s sealant prove --params porep.params porep-1.witness
kill -CONT "$agent"
eventually "it runs again" reports '.state == "running"' status

cp run/queue "a copy é"
check "a copy can be read" reports '.jobs[0].partitions == 4000' queue --file "a copy é"
truncate -s 5000 "a copy é"
check "a truncated file is named" says 2 'a copy é is truncated' sealant status --file "a copy é"
check "a foreign file is named" says 2 'not a queue file' sealant queue --file porep.params
mkfifo pipe
check "a pipe is refused at once" says 2 'is a pipe' sealant status --file pipe

kill -KILL "$agent" "$client"
wait "$agent" || true
check "a killed agent has crashed" says 1 '^State +crashed' sealant status
check "its last jobs remain" reports '.state == "crashed" and .jobs[0].partitions == 4000' queue

start_agent
kill -TERM "$agent"
wait "$agent"
check "an agent that was told to end has stopped" says 1 '"state": "stopped".*"pid": '"$agent" sealant status --json
