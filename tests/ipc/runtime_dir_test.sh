#!/usr/bin/env bash
# The default runtime folders, in a mount namespace with a /run and a /tmp of its own.
if [[ -z ${2:-} && $EUID == 0 && $1 != /tmp/* && $1 != /run/* ]] && unshare --mount true; then
  exec unshare --mount bash "$0" "$1" inside
fi
if [[ -n ${2:-} ]]; then
  mount -t tmpfs -o mode=755 none /run && mount -t tmpfs none /tmp || exit
  unset TMPDIR
fi
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"
[[ -n ${2:-} ]] || skip "it needs root, a mount namespace, and a build outside /tmp"
need setpriv
unset SEALANT_RUNTIME_DIR
user=(setpriv --reuid 4321 --regid 4321 --clear-groups)
"${user[@]}" "$1/sealantd" --version >/dev/null || skip "other users cannot run this build"
finds() { "${user[@]}" sealant status --json >out 2>err && [[ $(jq -r .file out) == "$1/queue" ]]; }
flags=(--backend cpu --pool-size 16MiB --huge-pages off)

mkdir -m 777 /tmp/sealant-4321
check "an agent refuses another user's folder" says 1 'only this user' "${user[@]}" sealantd "${flags[@]}"
check "so does a client" says 2 'only this user' "${user[@]}" sealant drain
rmdir /tmp/sealant-4321

"${user[@]}" sealantd "${flags[@]}" 2>>agent.log &
own=$!
eventually "a user's agent and client meet under /tmp" finds /tmp/sealant-4321

sealantd "${flags[@]}" --socket-group 4321 2>>agent.log &
system=$!
eventually "the system's agent comes first" finds /run/sealant
check "and is closed to users outside its group" \
  says 2 "agent's group" setpriv --reuid 4322 --regid 4322 --clear-groups sealant status

kill "$system" && wait "$system"
check "a live agent comes before a stopped one" finds /tmp/sealant-4321
kill "$own" && wait "$own"
