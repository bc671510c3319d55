# shellcheck shell=bash
# ./run lint [FILE...]: every linter runs, and the task fails if one of them did.

# Prints the files to check, from the project's root: those under the paths given, else all.
files_to_lint() {
  local path paths=()
  for path in "$@"; do
    [[ -e $path ]] || die "there is no file $path."
    paths+=("$(realpath --relative-to="$ROOT" "$path")")
  done
  cd "$ROOT" || exit
  if [[ -e .git ]]; then
    git ls-files --cached --others --exclude-standard -- "${paths[@]}"
  else
    find "${paths[@]:-.}" \( -path './build*' -o -name .toolchain -o -name target \) -prune \
      -o -type f -printf '%p\n' | sed 's,^\./,,'
  fi
}

is_shell() { [[ $1 == *.sh ]] || { [[ -x $1 ]] && head -n1 "$1" | grep -qE '^#!.*\b(ba)?sh$'; }; }

# The compile commands without nvcc's. The kernels are checked as the C++ that the tests make of them.
write_host_commands() {
  mkdir -p "$BUILD/lint"
  awk 'BEGIN { RS = "\n}"; printf "[" }
    /"command"/ && !/ -x cu / { sub(/^[^{]*/, ""); printf "%s%s}", (n++ ? "," : ""), $0 }
    END { print "]" }' "$BUILD/compile_commands.json" >"$BUILD/lint/compile_commands.json"
}

lint_cpp() {
  local generated
  mapfile -t generated < <(ninja -C "$BUILD" -t targets all | sed -n 's/^\([^/].*\.h\): CUSTOM.*/\1/p')
  ((${#generated[@]} == 0)) || ninja -C "$BUILD" --quiet "${generated[@]}" || return
  printf '%s\0' "$@" | xargs -0 -n1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" \
    clang-tidy -p "$BUILD/lint" --quiet --extra-arg=-Wno-everything
}

lint_go() {
  gofmt -l "$@" | sed 's/$/ is not formatted: run gofmt -w/' | { ! grep .; } || return
  [[ " $*" != *" tests/gateway/"* ]] || CGO_ENABLED=0 go -C tests/gateway vet -tags filecoin ./... || return
  [[ " $*" != *" tools/bench/driver/"* ]] || CGO_ENABLED=0 go -C tools/bench/driver vet ./... || return
  [[ " $*" != *" tests/ffi/"* ]] || tests/ffi/run lint || return
  [[ " $*" != *" tests/chain/"* ]] || tests/chain/run lint
}

task_lint() {
  local list file formatted=() compiled=() shell=() rust=() go=() failed=()
  list=$(files_to_lint "$@") || exit
  cd "$ROOT" || exit
  set_up_build lint go
  write_host_commands
  while read -r file; do
    [[ -f $file ]] || continue
    case $file in
      *.cpp | *.cu)
        formatted+=("$file")
        if grep -qF "\"file\": \"$ROOT/$file\"" "$BUILD/lint/compile_commands.json"; then
          compiled+=("$file")
        fi
        ;;
      *.c | *.h | *.hpp | *.cuh) formatted+=("$file") ;;
      *.rs | */Cargo.toml) rust+=("$file") ;;
      *.go) go+=("$file") ;;
      *) if is_shell "$file"; then shell+=("$file"); fi ;;
    esac
  done <<<"$list"

  # check NAME COUNT COMMAND...
  check() {
    (($2 > 0)) || return 0
    say "$1 ($2 files)"
    "${@:3}" || failed+=("$1")
  }
  check clang-format ${#formatted[@]} clang-format --dry-run --Werror "${formatted[@]}"
  check shellcheck ${#shell[@]} shellcheck "${shell[@]}"
  check "rustfmt and clippy" ${#rust[@]} tests/rust/run lint
  check "gofmt and go vet" ${#go[@]} lint_go "${go[@]}"
  check clang-tidy ${#compiled[@]} lint_cpp "${compiled[@]}"
  if ((${#failed[@]} > 0)); then
    say "Failed: ${failed[*]}"
    exit 1
  fi
  say "Lint passed"
}
