#!/usr/bin/env bash
# Projects outside the checkout take Sealant's clients, and get a proof. Those that fetch it from a
# git URL see the last commit.
# shellcheck source=proving.sh
source "$(dirname "$0")/proving.sh"
unpack_tarball "$1"
cp -r "$ROOT"/tests/package/{cmake,cargo} "$SCRATCH"
start_agent

# cmake_project FOLDER OPTION...
cmake_project() { quietly cmake -S cmake -G Ninja -B "$@" && quietly cmake --build "$1"; }

check "a CMake project fetches the client" \
  cmake_project fetched -DSEALANT_URL="file://$ROOT" -DSEALANT_COMMIT="$(git -C "$ROOT" rev-parse HEAD)"
gives_proof "  and proves" fetched/prove

# The system's compiler, where there is one: its C++ runtime is not the one that built the package.
if [[ -x /usr/bin/c++ ]]; then
  export CXX=/usr/bin/c++
  unset LDFLAGS
fi
check "a CMake project finds the installed package" cmake_project found -DCMAKE_PREFIX_PATH="$PREFIX"
gives_proof "  and proves" found/prove

ln -s "$PREFIX" prefix
read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs sealant)
check "pkg-config's flags build it" "$CXX" -std=c++17 cmake/prove.cpp "${flags[@]}" -o plain
gives_proof "  and it proves" env LD_LIBRARY_PATH=prefix/lib ./plain

sed -i "s|@URL@|file://$ROOT|" cargo/Cargo.toml.in
mv cargo/Cargo.toml{.in,}
check "a Cargo project fetches the client and the drop-in" \
  quietly cargo build --manifest-path cargo/Cargo.toml --target-dir target
check "  in place of the published crate" not grep -q sppark cargo/Cargo.lock
gives_proof "  and proves" target/debug/prove
