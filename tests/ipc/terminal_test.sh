#!/usr/bin/env bash
# top, progress bars and colour in a real terminal. With SEALANT_SHOW_SCREENS it prints what it sees.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"
need tmux

terminal() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$SCRATCH/tmux" "$@"; }
trap 'terminal kill-server || true; clean_up' EXIT
type_in() { terminal send-keys "$1" Enter; }

# shows PATTERN...: whether the screen has a line for each.
shows() {
  local pattern
  terminal capture-pane -p >screen
  for pattern; do grep -Eq -- "$pattern" screen || return; done
  [[ -z ${SEALANT_SHOW_SCREENS:-} ]] || cat screen
}
coloured() { terminal capture-pane -p -e | grep -E $'\e\\[3[1-6]m' >/dev/null; }
# The right end of the first line shows that the frame is as wide as the terminal.
fits() { shows '^Sealant .*q quits$' "${@:2}" && [[ $(head -1 screen | tr -d '\n' | wc -c) == "$1" ]]; }

make_circuit
terminal new-session -d -x 80 -y 24 "PATH='$PATH' PS1='prompt> ' bash --norc --noprofile"
type_in "sealant top --interval 0.2"
eventually "top waits for an agent" shows 'Waiting for an agent'

start_agent
hold_job $'sealer\e[2J'
job='sealer.* bulk .*[0-9]+/4000'
eventually "it fills 80 x 24" fits 80 running "$job" 'waits for: its client' 'Device use.*Partitions/min.*Memory in use' 'SRS porep.params'
check "the last line is in use" test "$(sed -n 24p screen)"
check "it has colour" coloured

terminal resize-window -x 132 -y 40
eventually "it grows with the terminal" fits 132 "$job"
terminal resize-window -x 72 -y 10
eventually "and in a small one keeps the jobs" fits 72 'bulk .*/4000'
terminal resize-window -x 8 -y 2
eventually "it survives a tiny one" shows '^Sea'
terminal resize-window -x 80 -y 24

kill -KILL "$agent" "$client"
eventually "it shows a crash, with the last jobs" fits 80 crashed "$job"
start_agent
eventually "and the next agent" fits 80 running 'No open jobs'
terminal send-keys q
eventually "q gives the terminal back" shows '^prompt> sealant top' '^prompt> *$'

type_in "clear; NO_COLOR=1 sealant top"
eventually "top runs with NO_COLOR" fits 80 running
check "and has no colour" not coloured
terminal send-keys C-c
eventually "Ctrl-C gives the terminal back" shows '^prompt> *$'
type_in "clear; NO_COLOR=1 sealant status; echo end\$?"
eventually "status runs with NO_COLOR" shows running '^end0'
check "and has no colour" not coloured

type_in "clear; sealant prove --params porep.params porep-1.witness --count 9999 --pause 0.5"
eventually "prove draws a bar" shows '^Proving \[[#.]{20}\] [0-9]+ / 9999'
terminal send-keys C-c
eventually "Ctrl-C ends it" shows '^prompt> *$'
check "and takes the bar away" not grep -q Proving screen
