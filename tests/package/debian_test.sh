#!/usr/bin/env bash
# Installs the .deb in a new root of Debian 11, which has glibc 2.31, and proves there.
# shellcheck source=proving.sh
source "$(dirname "$0")/proving.sh"

if [[ $1 == --as-user ]]; then
  start_agent
  gives_proof "the installed package proves for an ordinary user" sealant prove --params
  gateway_listens sealant-gateway
  exit
fi

if [[ $1 == --as-root ]]; then
  check "the package installs" quietly dpkg --install /tests/sealant.deb
  check "  with its users" quietly id sealant sealant-gateway
  check "  and a configuration that the agent takes" \
    quietly sealantd --config /etc/sealant/sealantd.toml --check-config
  runuser -u nobody -- bash "$0" --as-user
  echo '# edited' >>/etc/sealant/sealantd.toml
  check "an upgrade works" quietly dpkg --install /tests/sealant.deb
  check "  and keeps an edited configuration" grep -q edited /etc/sealant/sealantd.toml
  check "the package is purged" quietly dpkg --purge sealant
  check "  and leaves no file" test -z "$(find /usr /etc -ipath "*sealant*")"
  exit
fi

((EUID == 0)) || skip "a Debian root needs root"
command -v debootstrap >/dev/null || skip "install debootstrap"
root=$SCRATCH/root
check "a clean Debian root is made" quietly debootstrap --variant=minbase bullseye "$root"
mkdir "$root/tests"
cp -r --no-preserve=mode "$ROOT"/tests/{package,support} "$root/tests"
cp "$1"/sealant_*_amd64.deb "$root/tests/sealant.deb"
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin unshare --pid --fork --kill-child --mount-proc="$root/proc" \
  chroot "$root" bash /tests/package/debian_test.sh --as-root
