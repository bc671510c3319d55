#!/usr/bin/env bash
# The files that providers have give the same witness as gen-vanilla's. formats_test.cpp has
# supra_seal's.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/../ipc/agent.sh"

for type in porep snap window winning; do
  quietly sealant filecoin gen-vanilla --type $type --sectors 3 -o $type.json
  sealant filecoin digest --type $type --c1 $type.json >$type.digests
done

# reads TYPE ARGUMENT...
reads() { exits 0 sealant filecoin digest --type "$1" --c1 "${@:2}" && cmp out "$1.digests"; }
# refuses PATTERN TYPE ARGUMENT...
refuses() { says 2 "$1" sealant filecoin digest --type "$2" --c1 "${@:3}"; }

public() { jq -r ".public.$2" "$1.json"; }
unhex() { tr a-f A-F | basenc --base16 -d; }
# Bytes as Rust writes them, and Go an array of 32.
numbers() { od -An -v -tu1 | jq -cs .; }
# cid PREFIX NAME: the version, the codec, the hash function and the length come before the bytes.
cid() { echo "b$(echo "$1$(public snap "$2")" | unhex | basenc --base32 -w0 | tr -d = | tr '[:upper:]' '[:lower:]')"; }

old=$(cid 0182e20381e80220 comm_r_old) new=$(cid 0182e20381e80220 comm_r_new) data=$(cid 0181e203922020 comm_d_new)
check "the CIDs start as Lotus's do" test "${old:0:13} ${data:0:12}" = 'bagboea4b5abc baga6ea4seaq'
commitments=(--comm-r-old "$old" --comm-r-new "$new" --comm-d-new "$data")

test_lists() {
  local type
  for type in snap window winning; do jq -cj .vanilla_proofs $type.json >$type.list; done
  check "lotus-bench's list is read, with CIDs" reads snap snap.list "${commitments[@]}"
  check "  and with hex" reads snap snap.list --sector-size 2KiB --comm-r-old "$(public snap comm_r_old)" \
    --comm-r-new "0x$(public snap comm_r_new)" --comm-d-new "${data^^}"
  for type in window winning; do
    check "cuzk-bench's list is read: $type" reads $type $type.list --randomness "$(public $type randomness)"
  done
  check "  as Windows saves it too" reads window <(printf '\xef\xbb\xbf' && jq . window.list | sed 's/$/\r/') \
    --randomness "$(public window randomness)"
  check "a list asks for its public values" refuses 'Give it with --comm-r-old' snap snap.list
  check "a list of another type says so" refuses 'is for --type winning, not window' window winning.list
  check "an empty item is named" refuses 'item \[1\] is empty' window <(jq '.[1] = ""' window.list)
  check "  and a null" refuses 'item \[2\] holds a value of the wrong type' window <(jq '.[2] = null' window.list)
  check "  and a list of none" refuses 'has no vanilla proofs' window <(echo '[]')
  check "a list that is cut short says so" refuses 'is cut short' window <(head -c 5000 window.list)
  check "swapped CIDs are told apart" refuses 'comm-r-new is .*starts with bagboea4b5abc' snap snap.list \
    --comm-r-old "$old" --comm-r-new "$data" --comm-d-new "$new"
  check "an option may repeat what the file has" reads snap snap.json "${commitments[@]}"
  check "  but not contradict it" refuses "differs from the file's comm_r_old" snap snap.json --comm-r-old "$new"
}

test_damocles_and_curio() {
  local name values=()
  for name in comm_r_old comm_r_new comm_d_new; do
    values+=(--argjson "$name" "$(public snap $name | unhex | numbers)")
  done
  jq -r '.[0]' snap.list | base64 -d | numbers | jq -c "${values[@]}" \
    '{registered_proof: "StackedDrg2KiBV1", vannilla_proofs: [.], $comm_r_old, $comm_r_new, $comm_d_new}' >damocles
  check "Damocles's SnapDeals task is read" reads snap damocles
  check "  as its processors get it too" reads snap <(jq -c '{id: 7, task: .}' damocles)
  check "  and is not called a PoRep" refuses 'is for --type snap, not porep' porep damocles
  check "  and a missing value is named" refuses 'lacks comm_d_new' snap <(jq -c 'del(.comm_d_new)' damocles)

  jq -c "${values[@]}" '{SectorID: {Miner: 1000, Number: 1}, PoRep: null,
    Snap: {ProofType: 0, old_r: $comm_r_old, new_r: $comm_r_new, new_d: $comm_d_new, Proofs: .}}' snap.list >curio-snap
  jq -r .Phase1Out porep.json | base64 -d | jq -c '{SectorID: {Miner: 1000, Number: 1}, PoRep: ., Snap: null}' >curio-porep
  check "Curio's market request for SnapDeals is read" reads snap curio-snap
  check "  and for a PoRep" reads porep curio-porep
  check "  whose miner is checked" refuses 'of f01001: The replica id' porep <(jq -c '.SectorID.Miner = 1001' curio-porep)
  check "  and its sector" refuses 'sector 2 of f01000: The replica id' porep <(jq -c '.SectorID.Number = 2' curio-porep)
  check "  and its type" refuses 'is for --type porep, not snap' snap curio-porep
}

test_edited_files() {
  check "a type is read as it was typed" reads window <(jq '.type = " Window"' window.json)
  check "base64 is read with its slashes escaped" reads window <(sed 's,/,\\/,g' window.json)
  check "a stray comma is blamed on no key" refuses 'The file is not valid JSON' window <(jq -c . window.json | sed 's/}$/,}/')
}

test_pipes() {
  check "- is standard input" reads window - <window.json
  check "  which errors name" refuses '^sealant: standard input: The file is empty' window - </dev/null
  local tool unpack name="it's packed"
  for tool in gzip xz zstd bzip2 tar; do
    command -v $tool >/dev/null || { echo "SKIPPED: $tool is not installed" && continue; }
    if [[ $tool == tar ]]; then tar -c window.json; else $tool -c window.json; fi >"$name"
    check "a file from $tool is called compressed" refuses "is compressed.*: $tool .* \| sealant" window "$name"
    unpack=$(sed 's/.*a pipe: //; s/ | sealant.*//' err)
    check "  and the pipe reads it" reads window - < <(eval "$unpack")
  done
  check "other bytes are not called cut short" refuses 'neither JSON nor the bincode' porep /bin/true
}

test_lists
test_damocles_and_curio
test_edited_files
test_pipes
