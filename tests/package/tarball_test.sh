#!/usr/bin/env bash
# The tarball proves from wherever it is unpacked, on the GPU if there is one.
# shellcheck source=proving.sh
source "$(dirname "$0")/proving.sh"
unpack_tarball "$1"

foreign_libraries() {
  ldd "$PREFIX"/bin/* "$PREFIX/lib/libsealant.so" | grep '=>' |
    grep -vE "=> $PREFIX/|lib(c|dl|m|pthread|rt)\.so"
}
check "only glibc comes from the system" not foreign_libraries
check "the notices name blst" grep -q '^libblst-.*: Apache-2.0' "$PREFIX/share/doc/sealant/NOTICES"
sealantd --version
start_agent
gives_proof "the tarball proves" sealant prove --params
sealant status
