#!/bin/sh
# usage: debootstrap.sh SUITE DIR
# Installs another release of Debian, with its Slurm, in DIR. It needs root, and starts nothing.
set -eu

suite=$1 root=$2
mirror=$(apt-get indextargets --format "\$(REPO_URI)" 'Label: Debian' | sed -n 1p)
[ -n "$mirror" ] || { echo "apt knows no mirror of Debian: run apt-get update" >&2; exit 1; }
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[ -z "${proxy:-}" ] || export http_proxy="$proxy"

debootstrap --variant=minbase "$suite" "$root" "$mirror"
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -q -y --no-install-recommends \
	-o Dpkg::Options::=--force-unsafe-io \
	slurmctld slurmd slurmdbd slurm-client slurm-wlm-mysql-plugin munge mariadb-server \
	iproute2 hostname procps python3 libglpk40 libcsv3

# With trixie's client library slurmdbd dies at its first query, so boot.sh gives it this one.
mkdir -p "$root/usr/local/lib/slurmdbd"
cp -L /usr/lib/*/libmariadb.so.3 "$root/usr/local/lib/slurmdbd"
touch "$root/ready"
