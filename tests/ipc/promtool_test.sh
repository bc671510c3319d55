#!/usr/bin/env bash
# promtool accepts the metrics and the alert rules, and the rules fire when they should.
# shellcheck source=tests/ipc/agent.sh
source "$(dirname "$0")/agent.sh"
need promtool

make_circuit
start_agent
sealant prove --params porep.params porep-1.witness >/dev/null
eventually "the job is counted" reports '.totals.jobs.bulk.ok == 1' metrics
sealant metrics >metrics.txt
check "the metrics are well formed" promtool check metrics <metrics.txt
check "the rules are well formed" promtool check rules "$ROOT/tools/monitoring/alerts.yml"
check "the rules fire" promtool test rules "$ROOT/tests/ipc/alerts_test.yml"
