#!/bin/bash
# The first process of lab.bash's namespaces: starts the daemons, and lives until told to stop.
#
#   node1, node2  16 CPUs, 4 a100 each   partitions gpu (the default) and long
#   node3         16 CPUs, 4 v100        gpu and debug
#   node4          8 CPUs, 2 v100        gpu and debug
#
# That is slurm.conf and gres.conf. A test may bring its own, with nodes of these names.
# The users are below. Only root has an association until a test adds more with sacctmgr.
set -eu

lab=$1 root=$2
users='alice bob carol dave erin frank grace heidi ivan judy ken lena planner'

[ $$ = 1 ] || { echo "boot.sh changes mounts, so only lab.bash may run it" >&2; exit 1; }
trap 'touch "$lab/failed"' EXIT

await() {
	local end=$((SECONDS + 120))

	until timeout 10 "$@" >/dev/null 2>&1; do
		((SECONDS < end)) || { echo "never true: $*" >&2; exit 1; }
		sleep 0.1
	done
}

# With a private /run and /etc/slurm, every program finds this cluster at its usual paths.
isolate() {
	local uid=7000 name

	ip link set lo up
	ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no interface
	hostname head
	echo '127.0.0.1 localhost head node1 node2 node3 node4' >etc/hosts
	grep -E '^(root|nobody|slurm):' /etc/passwd >etc/passwd
	{ grep -E '^(root|nogroup|slurm):' /etc/group; echo lab:x:7000:; } >etc/group
	for name in $users; do
		echo "$name:x:$((++uid)):7000::$lab/work:/bin/sh"
	done >>etc/passwd
	for name in hosts passwd group; do
		mount --bind "etc/$name" "/etc/$name"
	done
	mount --bind etc /etc/slurm
	mount -t tmpfs -o mode=755 lab /run
	mkdir /run/{munge,mysqld,db,tmp,state} /run/node{1,2,3,4}
	chown slurm /run/state # for a test whose SlurmUser is not root
}

# The programs and libraries of another release of Debian, from debootstrap.sh.
switch_release() {
	mount --bind "$1/etc/alternatives" /etc/alternatives
	mount --bind "$1/usr" /usr
	echo CgroupPlugin=disabled >etc/cgroup.conf
}

configure() {
	local i

	for i in 0 1 2 3; do
		mknod "/run/gpu$i" c 1 3
	done
	cat >etc/slurmdbd.conf <<-END
		DbdHost=localhost
		SlurmUser=root
		StorageType=accounting_storage/mysql
		StorageHost=localhost
		StorageUser=root
	END
	chmod 600 etc/slurmdbd.conf
}

start_database() {
	local options=(--no-defaults --user=root --datadir=/run/db --tmpdir=/run/tmp
		--innodb-log-file-size=16M)

	mariadb-install-db "${options[@]}" --skip-test-db >log/database 2>&1
	mariadbd "${options[@]}" --skip-networking --socket=/run/mysqld/mysqld.sock \
		>>log/database 2>&1 &
	await mariadb --no-defaults -e 'select 1'
	LD_LIBRARY_PATH=/usr/local/lib/slurmdbd slurmdbd -D >log/slurmdbd 2>&1 &
	await sh -c 'ss -Hltn sport = :6819 | grep -q .'
	timeout 120 sacctmgr -i add cluster lab # also the first to read slurm.conf
}

# shellcheck disable=SC2016 # the inner shell expands it
start_slurm() {
	local node

	flock /run/slurmctld.lock slurmctld -D >log/slurmctld 2>&1 &
	await sh -c 'scontrol ping | grep -q UP'
	for node in $(sinfo -h -N -o %N | grep -x 'node[1-4]' | sort -u); do
		slurmd -D -N "$node" >"log/$node" 2>&1 &
	done
	await sh -c 'test "$(sinfo -h -N -o %T | grep -v future | sort -u)" = idle'
}

cd "$lab"
isolate
[ -z "$root" ] || switch_release "$root"
configure
mungekey --create --keyfile /run/munge/key
munged --foreground --key-file /run/munge/key --seed-file /run/munge/seed >log/munged 2>&1 &
await munge --no-input
if grep -q accounting_storage/slurmdbd etc/slurm.conf; then
	start_database
fi
start_slurm
touch ready

# A cluster that a killed test left behind ends by itself.
while [ -e ready ] && [ ! -e stop ] && ((SECONDS < 3600)); do
	sleep 0.5
done
trap - EXIT
