#!/usr/bin/env bash
# `sealant filecoin`, through the real programs.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

PATH=$(realpath "$1"):$PATH
cd "$SCRATCH"
export SEALANT_RUNTIME_DIR=$SCRATCH/run FIL_PROOFS_PARAMETER_CACHE=$SCRATCH/none SEALANT_DIGESTS=off

# says STATUS TEXT ARGUMENTS...: sealant filecoin exits with STATUS and prints TEXT.
says() {
  local status=0
  sealant filecoin "${@:3}" >output 2>&1 || status=$?
  if [[ $status != "$1" ]] || ! grep -qF -- "$2" output; then
    fail "sealant filecoin ${*:3}: expected $1 and \"$2\", got $status and: $(cat output)"
  fi
  echo "ok: $2"
}

holds() { jq -e "$1" output >/dev/null; }

test_inputs() {
  says 0 '"window.json"' gen-vanilla --type Window --sectors 3 --out window.json
  says 0 written gen-vanilla --type window --sectors 3 --sector-size '2 kib' -o again.json
  check "a seed gives the same file" cmp window.json again.json
  says 0 written gen-vanilla --type porep --out c1.json
  says 2 "without sealing" gen-vanilla --type porep --sector-size 32GiB --variant synthetic -o no.json
  says 2 "Choose from 1" gen-vanilla --type window --sectors 0 -o no.json
  says 2 "is no sector size" outline --type porep --sector-size 16GiB
  says 0 "130278869" outline --type porep --sector-size 32GiB

  says 0 "params/v28-proof-of-spacetime" gen-params --type window --backend cpu --out params
  local params=(params/*.params)
  check "the key starts the parameters" cmp -n "$(stat -c %s params/*.vk)" params/*.vk "${params[0]}"
}

test_without_agent() {
  says 0 values_of_aux prove --type porep --c1 c1.json --synth-only --json
  check "--synth-only counts bellperson's rows" holds '.rows == 2687961 and (.values_of_a | add) == .rows'
  says 2 "c1.json: PoRep of sector 1 of f01001: The replica id" prove --type porep --c1 c1.json --synth-only --miner f01001
  says 2 "window.json: The file is for --type window" prove --type winning --vanilla window.json
  says 2 "absent.json" prove --type porep --c1 absent.json
  says 1 no_agent prove --type window --vanilla window.json
  truncate -s 2G large.json
  says 2 "large.json has more than" prove --type porep --c1 large.json
  says 0 b_aux_density digest --type porep --c1 <(cat c1.json)
}

test_proving() {
  sealantd --backend cpu --params-dir params --pool-size 128MiB 2>agent.log &
  eventually "the agent answers" quietly sealant status
  local prove=(prove --type window --json -r 3 -s 5)
  says 0 proofs_an_hour "${prove[@]}" --vanilla window.json --count 3 --concurrency 2 --out proof
  check "the report has the phases" holds '.partitions == 2 and .synthesis_s >= 0 and .read_and_check_s > 0'
  check "two partitions take 384 bytes" test "$(stat -c %s proof)" = 384
  local hex randomness
  hex=$(basenc --base16 -w0 proof | tr A-F a-f)
  says 0 "$hex" "${prove[@]}" --vanilla window.json --params-dir params
  check "  and says what such a proof is worth" grep -q 'test set-up.*the chain refuses them all' output
  check "  in its report too" grep -q '"filecoin_key": false' output
  says 2 "$hex" "${prove[@]}" --vanilla window.json --out absent/proof
  says 2 "none has no window-2k" "${prove[@]}" --vanilla window.json --params-dir none
  says 0 partitions witness --type window --vanilla window.json -o new/witnesses
  quietly sealant prove --params window-2k -r 3 -s 5 -o from-files new/witnesses/partition-00{0,1}.witness
  check "its witness files give the same proof" cmp proof from-files
  says 2 'Cannot make the folder proof/x' witness --type window --vanilla window.json -o proof/x
  mkdir empty && : >"empty/$(sealant filecoin outline --type window --json | jq -r .params)"
  says 1 'is empty' "${prove[@]}" --vanilla window.json --params-dir empty
  # Only --params-dir sends a file. Those that the variables name are not even looked at.
  SEALANT_PARAMS_DIR=empty says 0 "$hex" "${prove[@]}" --vanilla window.json
  FIL_PROOFS_PARAMETER_CACHE=empty says 0 "$hex" "${prove[@]}" --vanilla window.json
  check "  and then it does not judge the agent's key" holds 'has("filecoin_key") | not'

  for i in 0 1 2; do jq -r ".vanilla_proofs[$i]" window.json | base64 -d >"sector$i"; done
  randomness=$(jq -r .public.randomness window.json)
  says 0 "$hex" "${prove[@]}" --vanilla sector{0,1,2} --sector-size 2KiB --randomness "\\x${randomness^^}"
  says 0 "$hex" "${prove[@]}" --vanilla <(cat sector?) --registered-proof 10 --randomness "$randomness"
  says 2 "Give it with --randomness" "${prove[@]}" --vanilla sector0
  says 2 "is of a StackedDrgWindow2KiBV1_2, but --sector-size is 32GiB" "${prove[@]}" --vanilla sector0 \
    --sector-size 32GiB --randomness "$randomness"
  says 2 "cut short at byte 100" "${prove[@]}" --vanilla <(head -c 100 sector0) --sector-size 2KiB --randomness "$randomness"
  says 2 "Sector 1 comes after sector 2" "${prove[@]}" --vanilla sector{1,0} --sector-size 2KiB --randomness "$randomness"
  says 2 "In sector 1, the path of challenge" "${prove[@]}" --vanilla sector{0,1} --sector-size 2KiB \
    --randomness "$(printf '%064d' 0)"

  # Several cores read and hand over a large file. The agent finds only its last sector damaged.
  quietly sealant filecoin gen-vanilla --type window --sectors 900 -o many.json
  jq -r '.vanilla_proofs[]' many.json | base64 -d | head -c -32 | cat - <(head -c 32 /dev/zero) >many
  check "the file is large" test "$(stat -c %s many)" -gt $((4 << 20))
  says 2 "In sector 900, comm_c and comm_r_last do not hash to comm_r. Make" "${prove[@]}" \
    --vanilla many --randomness "$(jq -r .public.randomness many.json)"
}

test_verifying() {
  local verify=(verify --type window --vanilla window.json --params-dir params)
  says 0 valid "${verify[@]}" --proof proof
  check "  and says what that is worth" grep -q 'test set-up' output
  says 0 '"valid": true' "${verify[@]}" --proof - --json < <(base64 proof)
  says 0 valid "${verify[@]}" --proof <(printf 'Commit2: 1m2s (33 B/s)\nproof: %s\n' "$(basenc --base16 -w0 proof)")
  says 1 'proof 1 of 2: the pairing check fails' "${verify[@]}" --proof <(tail -c 192 proof && head -c 192 proof)
  says 1 'it has 192 bytes, and the proof of these vanilla proofs has 384' "${verify[@]}" --proof <(head -c 192 proof)
  quietly sealant filecoin gen-vanilla --type window --sectors 3 --seed 1 -o other.json
  says 1 'pairing check fails' verify --type window --vanilla other.json --params-dir params --proof proof
  says 2 'Only one file can be standard input' verify --type window --vanilla - --proof -

  mkdir keys && cp params/*.vk keys
  says 0 valid verify --type window --vanilla window.json --params-dir keys --proof proof
  FIL_PROOFS_PARAMETER_CACHE=keys says 2 'name its folder with --params-dir' \
    verify --type window --vanilla window.json --proof proof
  quietly sealant gen --log-domain 7 --backend cpu --witnesses 0 --out .
  cp porep.vk keys/*.vk
  says 2 '.vk is the key of a circuit with' verify --type window --vanilla window.json --params-dir keys --proof proof
  says 2 'has no porep-2k' verify --type porep --c1 c1.json --params-dir keys --proof proof
}

test_inputs
test_without_agent
test_proving
test_verifying
sealant demo filecoin --backend cpu >output
check "the demo proves a Filecoin circuit" grep -q 'Every proof is valid' output
