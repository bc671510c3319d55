#!/usr/bin/env bash
# The shipped units, as systemd-analyze sees them.
# shellcheck source=../support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
[[ $(systemd-analyze --help 2>&1) == *--offline* ]] || skip "this needs systemd-analyze 250 or later"

for unit in "$ROOT"/systemd/*.{service,socket}; do
  sed -E "s,=(sealantd|sealant-gateway) ,=\"$1/\\1\" ," "$unit" >"$SCRATCH/${unit##*/}"
done
cd "$SCRATCH"

# It exits with 0 after an unknown key, so anything that it says of our units is a failure.
check "verify passes" systemd-analyze verify --man=no ./*.service ./*.socket 2>report
check "  without a remark" not grep -i sealant report
check "the exposure is under 3" quietly \
  systemd-analyze security --offline=true --threshold=29 --no-pager ./sealantd.service ./sealant-gateway.service
