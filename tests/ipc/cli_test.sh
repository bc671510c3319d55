#!/usr/bin/env bash
# The habits of the command line, and the commands that need no agent.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"

check "--version names the commit and the GPU code" says 0 'commit .*GPU code' sealant --version
check "no command is unusable" says 2 'Commands:' sealant
check "an unknown command is named" says 2 'no command "prrove"' sealant prrove
check "an unknown flag is named" says 2 'sideways.*sealant status --help' sealant status --sideways
check "a missing option is named" says 2 'params is required' sealant prove w
check "a negative count is refused" says 2 'whole number' sealant prove --params p w --count -1
check "a zero count is refused" says 2 'count must be from 1' sealant prove --params p w --count 0
check "a wrong choice lists the right ones" says 2 'man, markdown' sealant manual --format pdf
check "errors are JSON too" reports '.error.code == "bad_argument"' cancel x
check "an argument cannot forge a line" says 2 'a\\n\\x1b\[2J' sealant $'a\n\e[2J'
check "a full disk is no success" says 1 'standard output' bash -c 'sealant manual >/dev/full'

check "global options go before the command" says 1 '"stopped".*/here' sealant --json --runtime-dir "$PWD/here" status
check "and after it" says 1 '"stopped".*/here' sealant status --runtime-dir "$PWD/here" --json
make_circuit
for command in queue top metrics trace drain "cancel 1" "preload x" "evict x" "prove --params x porep-1.witness"; do
  # shellcheck disable=SC2086
  check "$command says that no agent runs" says 1 'Start sealantd.*\[no_agent\]' sealant $command
done

sealant manual --format markdown >cli.md
check "docs/cli.md is what \`sealant manual --format markdown\` prints" diff cli.md "$ROOT/docs/cli.md"
while read -r -a words; do
  check "${words[*]} --help has an example" says 0 '^Examples:|^  (sealant|.*sealant) ' "${words[@]}" --help
done < <(sed -n 's/^## //p' cli.md | grep -v -e filecoin -e 'params$')
if command -v groff >/dev/null; then
  check "groff has no warning for the man page" test -z "$(sealant manual | groff -man -ww -z 2>&1)"
fi

# completes EXPECTED WORD...
completes() {
  COMP_WORDS=(sealant "${@:2}") COMP_CWORD=$(($# - 1))
  _sealant sealant "${!#}"
  [[ ${COMPREPLY[*]} == "$1" ]]
}
set +e
# shellcheck disable=SC1090
source <(sealant completion bash)
check "commands complete" completes "prove preload" pr
check "subcommands complete" completes "check prepare" params ""
check "flags complete" completes "--count --concurrency" --json prove --co
check "choices complete" completes "cuda cpu" demo --backend c
check "file names are left to the shell" completes "" prove --params ""
set -e

mkdir tmp
export TMPDIR=$SCRATCH/tmp
check "the demo proves and verifies" says 0 'Every proof is valid' sealant demo --log-domain 8 --backend cpu
check "it shows the phases" grep -q '^remainder ' out
check "it writes no escape code to a file" not grep -q $'\e' out err
check "it leaves nothing" rmdir tmp
mkdir tmp
set -m
sealant demo --log-domain 10 --partitions 500 --backend cpu >demo.out 2>&1 &
demo=$!
set +m
eventually "another demo proves" grep -qs ' prove ' demo.out
demo_agent=$(sealant status --json --runtime-dir tmp/* | jq .pid)
kill -INT "$demo"
check "Ctrl-C ends it" ends_with 130 "$demo"
check "its folder is gone" rmdir tmp
check "its agent is gone" test ! -e "/proc/$demo_agent"
