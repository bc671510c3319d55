#!/usr/bin/env bash
# `sealant gen`, `verify` and `params check`, through the real program.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

SEALANT=$(realpath "$1")/sealant
DATA=${SEALANT_TEST_DATA:-$ROOT/../shared/data}
unset SEALANT_PARAMS_DIR
cd "$SCRATCH"

# says STATUS TEXT ARGUMENTS...: sealant exits with STATUS and prints TEXT.
says() {
  local status=0
  "$SEALANT" "${@:3}" >output 2>&1 || status=$?
  if [[ $status != "$1" ]] || ! grep -qF -- "$2" output; then
    fail "sealant ${*:3}: expected $1 and \"$2\", got $status and: $(cat output)"
  fi
  echo "ok: $2"
}

unhex() { printf '%b' "$(sed 's/../\\x&/g')"; }

# put FILE OFFSET: overwrites part of the file with standard input.
put() { dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

test_gen() {
  local out='sealed é/test'
  local gen=(gen --backend cpu --log-domain 8 --out "$out")
  says 0 INSECURE "${gen[@]}" --witnesses 2
  check "gen writes six files" test "$(cd "$out" && echo *)" = \
    'porep-1.inputs porep-1.witness porep-2.inputs porep-2.witness porep.params porep.vk'
  check "the key starts the parameters" cmp -n "$(stat -c %s "$out/porep.vk")" "$out"/porep.{vk,params}
  check "seeds differ" not cmp -s "$out"/porep-{1,2}.inputs
  check "inputs omit the one" test "$(wc -l <"$out/porep-1.inputs")" = 31

  says 0 '"witness": "again/porep-2.witness"' \
    --json gen --log-domain 2^8 --out again --first-seed 2 --no-params
  check "a seed gives the same inputs" cmp {"$out",again}/porep-2.inputs
  check "--no-params makes none" test ! -e again/porep.params
  says 0 '"witnesses": []' gen --json --log-domain 8 --out again --witnesses 0
  check "the parameters are the same each time" cmp {"$out",again}/porep.params
  says 0 '1.5% full-width' "${gen[@]}" --shape SNAP --full-width 1.5%
  says 0 winning-post.params "${gen[@]}" --shape winning
  says 0 porep.params "${gen[@]}"

  # One input and nothing else: a header, four secrets, and one scalar each for ic and a.
  { printf SEALSCLR && printf '%02x000000' 1 1 0 0 1 0 | unhex && printf '%02x%062d' 1 0 2 0 3 0 4 0 5 0 6 0 | unhex; } >any.scalars
  says 0 any.params gen --scalars any.scalars --out again
  says 0 'ic 1, h 0, l 0, a 1, b 0' params check again/any.params
  says 2 'only --out' gen --scalars any.scalars --log-domain 8 --out no
  says 2 'not a file of' gen --scalars again/any.vk --out no

  says 2 'from 4 to 27' gen --log-domain 28 --out no
  says 2 'takes a number' gen --log-domain 1,5 --out no
  says 2 'at most 100%' gen --log-domain 8 --full-width 101 --out no
  says 2 'at most 100%' gen --log-domain 8 --full-width nan --out no
  check "a refused call makes no folder" test ! -e no
  echo precious >again/snap.params
  says 2 'Remove it' gen --shape snap --log-domain 8 --out again
  check "another's file is kept" grep -q precious again/snap.params

  # A background job would ignore SIGINT.
  "$SEALANT" gen --backend cpu --log-domain 22 --out stopped >/dev/null &
  eventually "gen starts to write" compgen -G 'stopped/*'
  kill -TERM $!
  check "gen ends by the signal" not wait $!
  check "and leaves no file" rmdir stopped
}

test_check() {
  cp again/porep.{params,vk} .
  says 0 INSECURE params check porep.params
  says 0 '"insecure": true' params check porep.params --json
  says 0 '"kind": "vk"' --json params check porep.vk
  local digest
  digest=$(b2sum porep.params | cut -c1-32)
  says 0 "$digest" params check porep.params
  printf '\xef\xbb\xbf{\r\n "porep.params": {"digest": "%s"}\r\n}' "${digest^^}" >good.json
  printf '{"porep.params": {"digest": "%032d"}}' 0 >other.json
  says 0 'matches porep.params' params check porep.params --manifest good.json
  says 1 "lists 00000000" params check porep.params --manifest other.json
  says 1 'neither its name nor' params check porep.vk --manifest good.json
  cp porep.params $'new\n\e[2J name'
  says 0 'new\n\x1b[2J name: ok' params check $'new\n\e[2J name' --manifest good.json

  head -c 30000 porep.params >short.params
  says 1 'inside section "l"' params check short.params
  says 1 '"code": "srs_truncated"' params check short.params --json
  cp porep.vk key.params
  says 1 'ends before section "h"' params check key.params
  cp porep.params flipped.params
  echo x | put flipped.params 10000
  says 1 'point 63 of section "h"' params check flipped.params
  echo '<html><body>404</body></html>' >page.params
  says 1 'web page' params check page.params
  truncate -s 1M zeros.params
  says 1 'zero-filled' params check zeros.params

  says 2 'absent.params' params check absent.params
  says 2 'regular file' params check .
  mkfifo pipe
  says 2 'regular file' params check pipe
  says 2 'not valid JSON' params check porep.params --manifest page.params
}

# The samples were made by version 0.1.0. Never make them anew: they stand for users' files.
test_samples() {
  local file sample=$ROOT/tests/prover/samples/porep
  says 0 INSECURE params check "$sample.params"
  says 0 valid verify --vk "$sample.params" --proof "$sample-1.proof" --inputs "$sample-1.inputs"
  says 0 porep.params gen --backend cpu --log-domain 4 --full-width 30 --out today
  for file in .params -1.inputs -1.witness; do
    check "gen still makes porep$file" cmp "$sample$file" "today/porep$file"
  done
}

test_verify() {
  local case proof
  case=$(tr -d ' \n' <"$DATA/zcash/sapling-output-proofs.json")
  case=${case%%\}*}
  proof=$(grep -oE '[0-9a-f]{384}' <<<"$case")
  echo "$proof" >proof.hex
  unhex <proof.hex >proof.bin
  grep -oE '"[0-9a-f]{64}"' <<<"$case" | tr -d '"' >bare
  sed 's/^/0x/' bare >inputs
  printf '\xef\xbb\xbf[%s]\r\n' "$(sed 's/.*/"&"/' inputs | paste -sd,)" >inputs.json

  local key=$DATA/zcash/sapling-output
  says 0 657e3d38dbb5cb5e7dd2970e8b03d69b params check "$key.params"
  says 1 'neither its name' params check "$key.params" --manifest "$DATA/filecoin/parameters.json"
  local verify=(verify --vk "$key.vk")
  says 0 valid "${verify[@]}" --proof proof.hex --inputs inputs
  says 0 '"valid": true' verify --json --vk "$key.params" --proof proof.bin --inputs inputs.json
  says 0 valid "${verify[@]}" --proof <(echo "0X${proof^^}") --inputs /dev/stdin <inputs

  says 1 'pairing check fails' "${verify[@]}" --proof proof.hex --inputs <(tac inputs)
  says 1 '"valid": false' --json "${verify[@]}" --proof proof.hex --inputs <(tac inputs)
  says 1 'off the curve' "${verify[@]}" --inputs inputs --proof <(printf '80%094d%s' 1 "${proof:96}")
  says 1 'subgroup' "${verify[@]}" --inputs inputs --proof <(printf '80%094d%s' 4 "${proof:96}")

  says 2 'takes 5 public inputs, but 6' "${verify[@]}" --proof proof.hex --inputs <(echo 1; cat inputs)
  says 2 'Put 0x before' "${verify[@]}" --proof proof.hex --inputs bare
  says 2 'modulus' "${verify[@]}" --proof proof.hex --inputs <(sed '2s/0x./0xf/' inputs)
  says 2 'not UTF-8 text' "${verify[@]}" --proof proof.hex --inputs <(iconv -t UTF-16 inputs)
  says 2 'too large for a proof' "${verify[@]}" --proof /dev/zero --inputs inputs
  says 2 'absent' "${verify[@]}" --proof absent --inputs inputs
  says 2 'web page' verify --vk page.params --proof proof.hex --inputs inputs
}

test_whole_sector() {
  local sector=$DATA/filecoin/porep-proofs.json proofs form
  local verify=(verify --vk "$DATA/filecoin/porep-32GiB-v27.vk")
  mapfile -t proofs < <(grep -oE '[0-9a-f]{384}' "$sector")
  grep -oE '"[0-9a-f]{64}"' "$sector" | tr -d '"' | sed 's/^/0x/' >sector.inputs
  split -l 327 -d sector.inputs partition.
  printf '%s\n' "${proofs[@]}" >sector.lines
  tr -d '\n' <sector.lines | unhex >sector.raw
  check "a sector's proof has 1,920 bytes" test "$(stat -c %s sector.raw)" = 1920
  base64 sector.raw >sector.wrapped
  printf '"%s"\r\n' "$(base64 -w0 sector.raw)" >sector.lotus
  printf ' \\x%s\n' "$(tr -d '\n' <sector.lines)" >sector.curio
  for form in raw lines wrapped lotus curio; do
    says 0 valid "${verify[@]}" --proof sector.$form --inputs sector.inputs
  done
  says 0 valid "${verify[@]}" --proof sector.raw --inputs partition.0?
  says 0 valid "${verify[@]}" --proof <(head -c 192 sector.raw | base64) --inputs partition.00
  says 1 'proof 9 of 10' "${verify[@]}" --proof sector.raw --inputs partition.0{{0..7},9,8}
  says 2 'holds 10 proofs' "${verify[@]}" --proof sector.raw --inputs partition.00
  says 2 'holds 1919 bytes' "${verify[@]}" --proof <(head -c 1919 sector.raw | base64) --inputs sector.inputs

  local vanilla=$DATA/filecoin/window-32GiB.vproof
  says 2 'A proof is 192 bytes' "${verify[@]}" --proof "$vanilla" --inputs partition.00
  check "  and guesses no cause" not grep -E 'UTF-16|finish' output
}

# Filecoin's parameters.json says which file a name means, and which digest it must have.
test_names() {
  local file digest manifest=$DATA/filecoin/parameters.json
  file=$(grep -oE 'v28-proof-of-spacetime[^"]*-559e581f[^"]*\.params' "$manifest")
  digest=$(grep -A3 -F "\"$file\"" "$manifest" | grep -oE '"[0-9a-f]{32}"' | tr -d '"')
  mkdir named
  says 2 "$file). Fetch it with \`lotus fetch-params 32GiB" params check winning-32g --params-dir named
  cp "$DATA/zcash/sapling-output.params" "named/$file"
  says 1 "Filecoin's winning-32g has $digest" params check winning-32g --params-dir named
  FIL_PROOFS_PARAMETER_CACHE=named says 0 valid verify --vk Winning-32G --proof proof.hex --inputs inputs
  cp porep.params "named/$file"
  says 0 "none of Filecoin's published" params check "named/$file"
}

test_gen
test_check
test_samples
[[ -d $DATA || -n ${SEALANT_TEST_DATA:-} ]] || skip "no public test data at $DATA"
test_verify
test_whole_sector
test_names
