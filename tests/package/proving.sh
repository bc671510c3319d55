# shellcheck shell=bash
# Proving with the `sealant` and `sealantd` that are on the PATH, in the scratch folder.
# shellcheck source=../support/shell.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"

# Puts the tarball in folder $1 on the PATH, from a place with a space in its name.
unpack_tarball() {
  PREFIX="$SCRATCH/un packed"
  mkdir "$PREFIX"
  tar -xf "$1"/sealant-*-linux-x86_64.tar.gz -C "$PREFIX" --strip-components=1
  PATH=$PREFIX/bin:$PATH
}

start_agent() {
  cd "$SCRATCH" || exit
  export SEALANT_RUNTIME_DIR=$SCRATCH/run
  check "parameters are made" quietly sealant gen --shape porep --log-domain 12 --out .
  sealantd --pool-size 64MiB --huge-pages off --log-level warn &
  eventually "the agent listens" test -S run/agent.sock
}

# gives_proof DESCRIPTION COMMAND...: the command gets the parameters and the witness as arguments,
# and prints a proof in hex.
gives_proof() {
  "${@:2}" "$SCRATCH/porep.params" "$SCRATCH/porep-1.witness" >output || fail "$1"
  grep -oE '[0-9a-f]{384}' output >proof.hex || fail "$1: no proof in $(cat output)"
  check "$1" quietly sealant verify --vk porep.vk --proof proof.hex --inputs porep-1.inputs
}

# gateway_listens COMMAND...
gateway_listens() {
  "$@" &
  eventually "the gateway listens" test -S run/gateway.sock
  kill $!
  check "  and ends cleanly" wait $!
}
