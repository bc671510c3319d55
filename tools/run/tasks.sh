# shellcheck shell=bash
# The tasks that build something and run it.

BUILD=$(realpath -m "${SEALANT_BUILD_DIR:-$ROOT/build}")
SANITIZERS=''

# The compute capabilities of this machine's cards, as "86;89". Empty without a working driver.
installed_architectures() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -n 's/^\([0-9]\+\)\.\([0-9]\)$/\1\2/p' | sort -nu | paste -sd';'
}

# Sets SEALANT_CUDA to ON or OFF and, if ON, CUDAARCHS.
choose_cuda() {
  local found wish=${SEALANT_CUDA:-}
  found=$(installed_architectures)
  case ${wish^^} in
    ON | 1 | YES | TRUE) SEALANT_CUDA=ON ;;
    OFF | 0 | NO | FALSE) SEALANT_CUDA=OFF ;;
    "") if [[ -n $found ]]; then SEALANT_CUDA=ON; else SEALANT_CUDA=OFF; fi ;;
    *) die "SEALANT_CUDA is \"$wish\". Set it to ON or OFF." ;;
  esac
  export SEALANT_CUDA
  if [[ $SEALANT_CUDA == ON ]]; then export CUDAARCHS=${CUDAARCHS:-${found:-86}}; fi
}

# set_up_build [PURPOSE...]: the toolchain, with CUDA if wanted, and a configured build folder.
set_up_build() {
  choose_cuda
  local options=(--preset cpu) purposes=(rust "$@") # cargo fetches blst.
  if [[ $SEALANT_CUDA == ON ]]; then
    options=(--preset cuda "-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS")
    purposes+=(cuda)
  fi
  [[ -z $SANITIZERS ]] || options+=("-DSEALANT_SANITIZE=$SANITIZERS")
  use_toolchain "${purposes[@]}"
  export SEALANT_BUILD_DIR=$BUILD SEALANT_BIN_DIR=$BUILD/bin

  local stamp=$BUILD/run-options wanted="$ROOT $SEALANT_TOOLCHAIN ${options[*]}"
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" || ! -f $BUILD/build.ninja ]] ||
    ! grep -qsx "SEALANT_CUDA:BOOL=$SEALANT_CUDA" "$BUILD/CMakeCache.txt"; then
    say "Configuring with ${options[*]}"
    # A cache from another toolchain or another place would keep its old paths.
    grep -qsF "=$SEALANT_TOOLCHAIN/" "$BUILD/CMakeCache.txt" &&
      grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$ROOT" "$BUILD/CMakeCache.txt" || options+=(--fresh)
    cmake -S "$ROOT" -B "$BUILD" --log-level=WARNING "${options[@]}" >&2
    echo "$wanted" >"$stamp"
  fi
}

compile() {
  say "Building $*"
  cmake --build "$BUILD" --target "$@" >&2
}

compile_programs() { compile sealantd sealant "$@"; }

task_build() {
  set_up_build
  if (($# > 0)); then compile "$@"; else compile_programs sealant-gateway; fi
}

task_demo() {
  set_up_build
  compile_programs
  exec "$BUILD/bin/sealant" demo "$@"
}

run_ctest() {
  compile all
  say "Running the C++ tests"
  ctest --test-dir "$BUILD" --output-on-failure --no-tests=error \
    --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" "$@"
}

# run_sanitized NAME SANITIZERS [CTEST_OPTION...]. Reports go to files, because the tests kill
# processes and expect some to fail.
run_sanitized() {
  local status=0 reports selection=("${@:3}")
  # GPU kernels in loops on the host would take hours.
  ((${#selection[@]} > 0)) || selection=(-E '^Emulated-')
  BUILD=$ROOT/build-$1 SEALANT_CUDA=OFF SANITIZERS=$2
  set_up_build test go
  reports=$BUILD/reports
  rm -rf "$reports" && mkdir -m 1777 "$reports"
  export {A,UB,T}SAN_OPTIONS="halt_on_error=1:log_path='$reports/process'"
  compile all # Here a failed build ends the task; left of ||, it would not.
  run_ctest "${selection[@]}" || status=$?
  if grep -rE 'SUMMARY|runtime error' "$reports" >&2; then die "the sanitizers' reports are in $reports."; fi
  return "$status"
}

task_test() {
  cd "$ROOT" || exit
  case ${1:-} in
    "")
      set_up_build test go
      run_ctest
      say "Running the Rust tests"
      tests/rust/run
      ;;
    -*)
      set_up_build test go
      run_ctest "$@"
      ;;
    rust)
      set_up_build
      compile_programs
      tests/rust/run "${@:2}"
      ;;
    filecoin)
      # Filecoin's crates need nvcc to build, even where they will prove on the CPU.
      set_up_build cuda test go
      compile_programs sealant-gateway
      [[ ${2:-} == gateway ]] || tests/rust/run "$@"
      if [[ ${2:-gateway} == gateway ]]; then tests/gateway/run "$BUILD/bin" filecoin "${@:3}"; fi
      ;;
    chain)
      set_up_build go
      compile_programs
      tests/chain/run "${@:2}"
      ;;
    asan) run_sanitized "$1" address,undefined "${@:2}" ;;
    tsan) run_sanitized "$1" thread "${@:2}" ;;
    package)
      task_package test go
      tests/package/run "$BUILD" "${@:2}"
      ;;
    *) die "there are no tests called \"$1\". Choose rust, filecoin, chain, asan, tsan or package, or -R PATTERN." ;;
  esac
}

task_bench() {
  # The peer has only a GPU back end, and a bundle is made for a machine with a GPU.
  export SEALANT_CUDA=${SEALANT_CUDA:-ON}
  set_up_build cuda go
  compile_programs sealant-gateway
  exec "$ROOT/tools/bench/run" "$@"
}

task_package() {
  export SEALANT_CUDA=${SEALANT_CUDA:-ON}
  export CUDAARCHS=${CUDAARCHS:-"75-real;80-real;86-real;89-real;90;120-real"}
  [[ -n ${SEALANT_BUILD_DIR:-} ]] || BUILD=$ROOT/build-package
  set_up_build package "$@"
  compile sealant_installed
  "$ROOT/tools/package/make" "$BUILD"
}

task_exec() {
  (($# > 0)) || die "exec needs a command, as in: ./run exec cmake --version"
  use_toolchain
  exec "$@"
}
