# shellcheck shell=bash
# What the rows borrow from the machine, and give back: huge pages, a RAM disk, the page cache.

HUGE_PAGES=/sys/kernel/mm/hugepages/hugepages-2048kB
HUGE_PAGES_ADDED=0
RAM_FOLDER=''

describe_machine() {
  local card
  card=$(timeout 20 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null | head -n1)
  record machine "${card:-no GPU}; $(nproc) cores; $(awk '/^MemTotal/ { printf "%.0f GiB", $2 / 2^20 }' /proc/meminfo); Linux $(uname -r); $BACKEND back end"
  record version "$(sealant --version | head -n1)"
  df -h "$WORK" /dev/shm >>"$LOG" 2>&1
}

# Prints by how many pages the pool really changed. It has other owners, hence the lock.
change_huge_pages() (
  flock 9 || exit
  before=$(<"$HUGE_PAGES/nr_hugepages")
  echo $((before + $1)) >"$HUGE_PAGES/nr_hugepages"
  echo $(($(<"$HUGE_PAGES/nr_hugepages") - before))
) 9</proc/sys/vm/nr_hugepages

# reserve_huge_pages MIB, where this user may. Without them the agent takes small pages.
reserve_huge_pages() {
  [[ -w $HUGE_PAGES/nr_hugepages ]] || return 0
  local pages=$(($1 / 2)) added
  added=$(change_huge_pages "$pages" 2>>"$LOG")
  HUGE_PAGES_ADDED=${added:-0}
  progress "$ROW: reserved $HUGE_PAGES_ADDED of $pages huge pages"
  ((HUGE_PAGES_ADDED == pages)) || release_huge_pages
}

release_huge_pages() {
  ((HUGE_PAGES_ADDED == 0)) || change_huge_pages "-$HUGE_PAGES_ADDED" >/dev/null
  HUGE_PAGES_ADDED=0
}

free_gib() { df --output=avail -BG "$1" 2>/dev/null | tr -dc 0-9; }

# Sets RAM_FOLDER to a folder in memory with room for $1 GiB.
make_ram_folder() {
  if [[ -w /dev/shm && $(free_gib /dev/shm) -gt $1 ]]; then
    RAM_FOLDER=$(mktemp -d /dev/shm/sealant-bench.XXXXXX)
  else
    mkdir -p "$WORK/ram" && mount -t tmpfs -o "size=$1G" tmpfs "$WORK/ram" && RAM_FOLDER=$WORK/ram
  fi
}

release_ram_folder() {
  [[ -n $RAM_FOLDER ]] || return 0
  [[ $RAM_FOLDER != "$WORK/ram" ]] || umount "$RAM_FOLDER"
  rm -rf "$RAM_FOLDER"
  RAM_FOLDER=''
}

# read_file STEP_NAME FILE [DD_FLAG]: reads all of it, in eight streams.
read_file() {
  local blocks=$(($(stat -c %s "$2") / (8 << 24) + 1))
  printf '%s\n' $(seq 0 "$blocks" $((7 * blocks))) >"$WORK/offsets"
  step "$1" 120 xargs -a "$WORK/offsets" -P8 -I@ dd "if=$2" of=/dev/null bs=16M skip=@ "count=$blocks" status=none "${@:3}"
}

drop_from_cache() { sync "$1" && dd "if=$1" iflag=nocache count=0 status=none; }

# The share of a file that is in the page cache, in percent. Nothing where that cannot be asked.
cached_percent() {
  fincore --bytes --noheadings --output RES,SIZE "$1" 2>/dev/null | awk '{ printf "%.0f", 100 * $1 / $2 }'
}
