# shellcheck shell=bash
# filecoin-ffi as sealant-patch leaves it, for the Go module in the current folder.
# The caller sets ROOT, and WORK, a folder that holds this copy and all that is built from it.

export SEALANT_BIN_DIR=${SEALANT_BIN_DIR:-$ROOT/build/bin}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/build/cargo}
export CARGO_TERM_PROGRESS_WHEN=never CGO_ENABLED=1
export SEALANT_TEST_PARAMS=${SEALANT_TEST_PARAMS:-$CARGO_TARGET_DIR/filecoin/parameters}

MODULE=github.com/filecoin-project/filecoin-ffi
FFI=$WORK/filecoin-ffi

# copy_module FOLDER: a writable copy that builds with the Rust that is installed.
copy_module() {
  go mod download $MODULE
  cp -R --no-preserve=mode "$(go list -m -f '{{.Dir}}' $MODULE)" "$1"
  rm "$1/rust/rust-toolchain.toml"
}

# build_library [CARGO_OPTION...]
# shellcheck disable=SC2120
build_library() {
  mkdir -p "$WORK"
  if [[ ! -d $FFI ]]; then
    rm -rf "$FFI.part" && copy_module "$FFI.part" && mv "$FFI.part" "$FFI"
  fi
  "$ROOT/tools/ffi/sealant-patch" "$FFI"
  mkdir -p "$FFI/rust/src/bin"
  cp -u "$ROOT/tests/ffi/write_header.rs" "$FFI/rust/src/bin/"
  cargo build --manifest-path "$FFI/rust/Cargo.toml" --target-dir "$WORK/target" --release --locked \
    --config "$ROOT/tests/ffi/profile.toml" --no-default-features --features blst-portable,c-headers "$@"
  (cd "$FFI" && CARGO_PKG_NAME=filcrypto "$WORK/target/release/write_header")
  ln -sf ../target/release/libfilcrypto.a "$FFI/"
  sed -e 's/@VERSION@/0/' -e 's/@PRIVATE_LIBS@/-lgcc_s -lutil -lrt -lpthread -lm -ldl/' \
    "$FFI/rust/filcrypto.pc.template" >"$FFI/filcrypto.pc"
}

# with_library GO_COMMAND ARGUMENT...
with_library() {
  cp go.mod go.sum "$WORK/"
  go mod edit -replace "$MODULE=$FFI" "$WORK/go.mod"
  go "$1" -modfile "$WORK/go.mod" "${@:2}"
}

make_parameters() {
  local type
  for type in porep snap window winning; do
    env -u FIL_PROOFS_PARAMETER_CACHE "$SEALANT_BIN_DIR/sealant" filecoin gen-params --type $type \
      --sector-size 2KiB --out "$SEALANT_TEST_PARAMS"
  done
}
