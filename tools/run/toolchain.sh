# shellcheck shell=bash
# Installs the packages of environment.yml that a task needs, and puts them in its environment.

MICROMAMBA_URL=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64
MICROMAMBA_SHA256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
OLDEST_RUST_MINOR=85
OLDEST_GO_MINOR=25

download() {
  local url=$1 file=$2
  if have curl; then
    curl --fail --silent --show-error --location --retry 2 --output "$file" "$url"
  elif have wget; then
    wget --quiet --tries=3 --output-document "$file" "$url"
  else
    die "neither curl nor wget is installed. Install one of them, or micromamba."
  fi
}

is_expected_micromamba() { [[ -f $1 && $(sha256sum <"$1") == "$MICROMAMBA_SHA256 "* ]]; }

# Prints the path of micromamba, mamba or conda. With none installed, fetches the first into $1.
find_installer() {
  local name program=$1/micromamba url=${SEALANT_MICROMAMBA_URL:-$MICROMAMBA_URL}
  for name in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    command -v "$name" && return
  done
  if ! is_expected_micromamba "$program"; then
    say "Fetching micromamba from $url"
    if ! download "$url" "$program.part"; then
      rm -f "$program.part"
      die "cannot fetch $url. Check the network, or install micromamba, mamba or conda."
    fi
    if ! is_expected_micromamba "$program.part"; then
      rm -f "$program.part"
      die "$url does not have the SHA-256 $MICROMAMBA_SHA256, so it was not run." \
        "Try again, or install micromamba, mamba or conda."
    fi
    chmod +x "$program.part"
    mv "$program.part" "$program"
  fi
  echo "$program"
}

# Prints the packages that are always needed, and those for the purposes given.
packages_for() {
  local package purpose
  while read -r package _ purpose; do
    if [[ -z $purpose || " $* " == *" $purpose "* ]]; then echo "$package"; fi
  done < <(tr -d '\r' <"$ROOT/environment.yml" | sed -n '/^dependencies:/,$s/^ *- //p')
}

has_usable_rust() {
  [[ $(cargo --version 2>/dev/null) =~ ^cargo\ 1\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= OLDEST_RUST_MINOR)) || return
  [[ " $* " != *" lint "* ]] || { cargo clippy --version && cargo fmt --version; } &>/dev/null
}

has_usable_go() {
  [[ $(go version 2>/dev/null) =~ \ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= OLDEST_GO_MINOR))
}

# install_packages HOME PACKAGE...: makes HOME/env hold them. HOME/installed lists what it has, and
# is written last, so that an interrupted install is done again.
install_packages() (
  local home=$1 verb=install installer
  shift
  mkdir -p "$home"
  exec 9>"$home/lock"
  if have flock; then flock 9; fi
  if [[ ! -f $home/installed || ! -d $home/env/conda-meta ]]; then
    rm -rf "$home/env" "$home/installed"
    verb=create
  elif ! printf '%s\n' "$@" | grep -qvxFf "$home/installed"; then
    return
  fi
  installer=$(find_installer "$home") || exit
  say "Installing the toolchain from conda-forge in $home (once)"
  "$installer" "$verb" --yes --quiet --prefix "$home/env" --override-channels --channel conda-forge \
    "$@" >&2 || die "the toolchain could not be installed. Check the network and the free disk" \
    "space, then run this again."
  printf '%s\n' "$@" >>"$home/installed"
)

activate() {
  local prefix=$1 triple=x86_64-conda-linux-gnu
  [[ -x $prefix/bin/$triple-g++ ]] ||
    die "$prefix has no $triple-g++. Make it from environment.yml, or unset SEALANT_TOOLCHAIN."
  export SEALANT_TOOLCHAIN=$prefix
  export PATH=$prefix/bin:$PATH
  export CC=$triple-gcc CXX=$triple-g++ AR=$triple-ar CUDAHOSTCXX=$triple-g++ NVCC_CCBIN=$triple-g++
  export CMAKE_PREFIX_PATH=$prefix:$prefix/targets/x86_64-linux
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  # The run path lets the programs in build/bin start outside this environment.
  export LDFLAGS="-Wl,-rpath,$prefix/lib -L$prefix/lib"
  have cc || export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$CC
}

# use_toolchain [PURPOSE...], where a purpose is one of the comments in environment.yml.
use_toolchain() {
  [[ $(uname -sm) == "Linux x86_64" ]] || die "Sealant needs Linux on x86-64, not $(uname -sm)."
  if [[ -n ${SEALANT_TOOLCHAIN:-} ]]; then
    activate "$(realpath -m "$SEALANT_TOOLCHAIN")"
    return
  fi
  local home=$ROOT/.toolchain purposes=("$@") packages
  # Compiler flags cannot carry such a path.
  [[ $home != *[[:space:],:]* ]] || home=${XDG_CACHE_HOME:-$HOME/.cache}/sealant
  if has_usable_rust "$@"; then purposes=("${purposes[@]/#rust/}"); fi
  if has_usable_go; then purposes=("${purposes[@]/#go/}"); fi
  mapfile -t packages < <(packages_for "${purposes[@]}")
  install_packages "$home" "${packages[@]}"
  activate "$home/env"
}
