#!/usr/bin/env bash
# The agent under a real systemd, with the shipped units and their sandbox.
# shellcheck source=../support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
source "$(dirname "$0")/manager.sh"

if (($$ != 1)); then
  run_alone bash "$0" "$@"
  exit
fi

log=$SCRATCH/log
trap '(($? == 0)) || cat "$log"; clean_up' EXIT
unset "${!SEALANT_@}"
install_sealant "$1"
cd "$SCRATCH"
chmod 755 .
quietly sealant gen --shape porep --log-domain 12 --witnesses 2 --out . --backend cpu
cat >>/etc/sealant/sealantd.toml <<EOF
backend = "cpu"
pool_size = "64MiB"
huge_pages = "off"
digests = "off"
params_dir = "$SCRATCH"
drain_timeout = "100s"
preload = ["porep.params"]
EOF
start_manager "$log"

unit() { timeout 200 systemctl --user "$1" "sealantd.${2:-service}"; }
shows() { [[ $(sealant "$1" --json) =~ $2 ]]; }
is_valid() { quietly sealant verify --vk porep.vk --proof "$1" --inputs porep-1.inputs; }

# Starts a long job, which writes its proofs to $1, and waits until the agent works on it.
start_job() {
  local witnesses=()
  for _ in {1..24}; do witnesses+=(porep-1.witness); done
  sealant prove --params porep.params -r 1 -s 2 -o "$1" "${witnesses[@]}" >/dev/null &
  job=$!
  eventually "a job is in flight" shows queue '"partitions_done": [1-9]'
}

echo 100 >/run/pages # Stands in for the kernel's count.
systemctl --user start sealant-hugepages
check "the huge-page example adds to the pool" grep -qx 4708 /run/pages
systemctl --user stop sealant-hugepages
check "  and gives back only its own" grep -qx 100 /run/pages

check "the socket starts" unit start socket
check "  without the agent" has_property ActiveState '^inactive'
check "  and is its group's alone" test "$(stat -c '%G %a' /run/sealant/agent.sock)" = "sealant 660"
check "a client starts the agent" quietly sealant prove --params porep.params -r 1 -s 2 -o first porep-1.witness
check "  and gets a proof" is_valid first
check "the sandbox is in force" grep -qE '^Seccomp:\s+2' "/proc/$(property MainPID)/status"
if [[ $(sealant doctor --runtime-dir . --json) == *'"detail": "available"'* && $(stat -fc %T .) != tmpfs ]]; then
  # The kernel's read-ahead can bring all of a small file into the page cache as the agent opens it.
  quietly sealant gen --shape porep --log-domain 17 --witnesses 0 --out large --backend cpu
  sync large/porep.params
  dd if=large/porep.params iflag=nocache count=0 status=none
  quietly sealant preload large/porep.params
  eventually "  and allows io_uring" shows status '"read_method": "io_uring'
fi
if command -v fincore >/dev/null; then check "  and mincore" grep -q 'mincore is allowed' "$log"; fi
for _ in {1..24}; do cat first; done >expected

check "the service restarts" unit restart
check "  and is ready only with its SRS loaded" shows status '"state": "loaded"'
eventually "  and has a status line" has_property StatusText .

start_job interrupted
kill -STOP "$(property MainPID)"
eventually "the watchdog restarts a hung agent" has_property NRestarts '^1$'
check "  and the job's client carries on" wait "$job"
check "  to the same proofs" cmp expected interrupted

agent=$(property MainPID)
cp porep.params second.params
sed -i 's/^preload = .*/preload = ["porep.params", "second.params"]/' /etc/sealant/sealantd.toml
check "the service reloads" unit reload
eventually "  and takes the new setting" shows status second.params
echo 'pool_sise = "1GiB"' >>/etc/sealant/sealantd.toml
check "a wrong configuration fails the reload" not unit reload 2>/dev/null
check "  and the same agent runs on" has_property MainPID "^$agent$"
sed -i '$d' /etc/sealant/sealantd.toml

# gateway_answers CURL_OPTION...: to an empty call, as gRPC frames it. The answer is left in `answer`.
gateway_answers() {
  printf '\0\0\0\0\0' | curl --silent --fail --max-time 120 --noproxy '*' --http2-prior-knowledge --data-binary @- \
    "$@" -H 'content-type: application/grpc' -H 'te: trailers' \
    --output answer http://127.0.0.1:9820/cuzk.v1.ProvingEngine/GetStatus
}
check "the gateway's socket starts" systemctl --user start sealant-gateway.socket
check "  for the agent's group" test "$(stat -c '%G %a' /run/sealant/gateway.sock)" = "sealant 660"
check "a caller starts the gateway" gateway_answers --unix-socket /run/sealant/gateway.sock
check "  which sees the agent from its sandbox" grep -qa second.params answer
check "the gateway stops" systemctl --user stop sealant-gateway.service
check "  cleanly" test "$(systemctl --user show --value --property=Result sealant-gateway.service)" = success
check "  and leaves systemd's socket" test -S /run/sealant/gateway.sock

# As docs/gateway.md has it, on the loopback of this test's own network.
if ip link set lo up; then
  units=$HOME/.config/systemd/user
  own=/run/sealant-gateway/own.sock
  printf '[Socket]\nListenStream=127.0.0.1:9820\n' >"$units/sealant-gateway.socket.d/tcp.conf"
  printf '[Service]\nEnvironment="OPTIONS=--allow 127.0.0.1 --listen unix://%s"\n' "$own" \
    >"$units/sealant-gateway.service.d/tcp.conf"
  systemctl --user daemon-reload
  systemctl --user restart sealant-gateway.socket
  check "the gateway answers on systemd's TCP port" gateway_answers
  check "  and on a Unix socket that it makes in its sandbox" gateway_answers --unix-socket "$own"
  systemctl --user stop sealant-gateway.service
  check "  and the port stays open between two gateways" gateway_answers
else
  echo "SKIPPED: the gateway's TCP port, as ip cannot start a loopback here"
fi

start_job drained
check "the service stops" unit stop
check "  cleanly" has_property Result '^success$'
check "  as the queue file says" shows status '"state": "stopped"'
check "  after the job has ended" wait "$job"
check "  with its proofs" cmp expected drained
check "  and no second start" has_property ActiveState '^inactive'
