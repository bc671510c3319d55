#!/usr/bin/env bash
# Runs a copy of ./run on a PATH without conda, against a local server. What that serves stands in
# for micromamba: it records its arguments and makes an environment of programs that do nothing.
# shellcheck source=../support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
command -v python3 >/dev/null || skip "the local server needs python3"

mkdir -p "$SCRATCH"/{bin,served,project/tools}
cp -r "$ROOT/run" "$ROOT/environment.yml" "$SCRATCH/project"
cp -r "$ROOT/tools/run" "$SCRATCH/project/tools"
for tool in bash cat chmod curl dirname flock grep ln mkdir mv nproc paste realpath rm sed \
  sha256sum sort tr uname wget; do
  if path=$(PATH=/usr/bin:/bin type -P "$tool"); then ln -s "$path" "$SCRATCH/bin"; fi
done
[[ -e $SCRATCH/bin/curl || -e $SCRATCH/bin/wget ]] || skip "neither curl nor wget is installed"

cat >"$SCRATCH/served/micromamba" <<'EOF'
#!/usr/bin/env bash
echo "$*" >>"$HOME/installs"
[[ ! -e $HOME/offline ]] || exit 1
mkdir -p "$5/bin" "$5/conda-meta" "$5/../../build"
printf '#!/usr/bin/env bash\necho "$*" >>"$HOME/calls"\n' >"$5/bin/cmake"
chmod +x "$5/bin/cmake"
ln -sf cmake "$5/bin/x86_64-conda-linux-gnu-g++"
EOF

python3 -u -m http.server --bind 127.0.0.1 --directory "$SCRATCH/served" 0 &>"$SCRATCH/server" &
eventually "the server listens" grep -qs 'port [0-9]' "$SCRATCH/server"
server=http://127.0.0.1:$(sed -n 's/.*port \([0-9]*\).*/\1/p' "$SCRATCH/server")

# run [VARIABLE=VALUE...] TASK...
run() {
  local variables=()
  while [[ $1 == *=* ]]; do variables+=("$1") && shift; done
  : >"$SCRATCH/installs"
  env -i HOME="$SCRATCH" PATH="$SCRATCH/bin" SEALANT_MICROMAMBA_URL="$server/micromamba" \
    "${variables[@]}" "$SCRATCH/project/run" "$@" &>"$SCRATCH/output"
}
said() { grep -q -e "$1" "$SCRATCH/output"; }
installed() { grep -q -e "$1" "$SCRATCH/installs"; }

check "a missing download fails" not run SEALANT_MICROMAMBA_URL="$server/absent" build
check "  and names the address" said "cannot fetch $server/absent"
check "a download with another checksum fails" not run build
check "  and says why" said "does not have the SHA-256"
check "  and is not run" not installed .
check "  or kept" not compgen -G "$SCRATCH/project/.toolchain/micromamba*"

read -r sum _ < <(sha256sum "$SCRATCH/served/micromamba")
sed -i "s/^MICROMAMBA_SHA256=.*/MICROMAMBA_SHA256=$sum/" "$SCRATCH/project/tools/run/toolchain.sh"
touch "$SCRATCH/offline"
check "a failed install fails" not run build
check "  and says so" said "could not be installed"
rm "$SCRATCH/offline" "$SCRATCH/served/micromamba"
check "the next try needs no second download" run build
check "  and installs the compiler" installed "^create .* --channel conda-forge gxx_linux-64=14 "
check "  and Rust, where there is none" installed " rust="
check "  but no CUDA, Go or linter" not installed "cuda\|go-\|clang"
check "a second build works" run build
check "  and installs nothing" not installed .

printf '#!/usr/bin/env bash\necho 8.9; echo 8.6; echo 8.9\n' >"$SCRATCH/bin/nvidia-smi"
chmod +x "$SCRATCH/bin/nvidia-smi"
check "SEALANT_CUDA=off overrides a GPU" run SEALANT_CUDA=off build
check "  and installs nothing" not installed .
check "a machine with GPUs builds" run build
check "  with CUDA" installed "^install .* cuda-nvcc"
check "  for its cards" grep -q "preset cuda -DCMAKE_CUDA_ARCHITECTURES=86;89 " "$SCRATCH/calls"
run test -R gateway || true
check "Go is installed where there is none" installed " go-nocgo="

check "a wrong SEALANT_CUDA is refused" not run SEALANT_CUDA=maybe build
check "  with the choices" said "ON or OFF"
check "a wrong SEALANT_TOOLCHAIN is refused" not run SEALANT_TOOLCHAIN="$SCRATCH" build
check "  by name" said "unset SEALANT_TOOLCHAIN"
