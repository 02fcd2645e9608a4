# shellcheck shell=bash
# A real Slurm for one test file: lab_up in setup_file, and lab_down in teardown_file. It has its
# own network (loopback only), mounts, host name and processes, so it can neither see nor disturb
# a Slurm on this machine. boot.sh describes the cluster.

# lab_up [LINE ...]: starts it with these lines added to slurm.conf, and exports LAB, its folder.
# $LAB/work is open to every user, and $LAB/bin has the tools, since the build folder may not be.
# $SITE may name another folder with a slurm.conf and a gres.conf, and $SW_SLURM_ROOT one that
# debootstrap.sh has filled.
lab_up() {
	local here

	here=$(dirname "${BASH_SOURCE[0]}")
	LAB=$(mktemp -d /tmp/sw-lab.XXXXXX)
	export LAB
	chmod 755 "$LAB"
	mkdir "$LAB/log" "$LAB/etc"
	mkdir -m 1777 "$LAB/work"
	cp -R "$SW_BUILD/bin" "$LAB/bin"
	chmod -R a+rX "$LAB/bin"
	printf '%s\n' "$@" | cat "${SITE:-$here}/slurm.conf" - >"$LAB/etc/slurm.conf"
	cp "${SITE:-$here}/gres.conf" "$LAB/etc"
	unshare --net --uts --ipc --mount-proc --pid --fork --kill-child \
		env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin TZ=UTC \
		bash "$here/boot.sh" "$LAB" "${SW_SLURM_ROOT:-}" \
		</dev/null >"$LAB/log/boot" 2>&1 3>&- 4>&- &
	echo $! >"$LAB/holder"
	disown
	eventually 300 test -e "$LAB/ready" -o -e "$LAB/failed"
	[ -e "$LAB/ready" ] || { tail -n 20 "$LAB"/log/*; return 1; }
}

# The end of a namespace's first process is the end of all of its processes.
lab_down() {
	local holder

	[ -s "${LAB:-}/holder" ] || return 0
	holder=$(<"$LAB/holder")
	touch "$LAB/stop"
	eventually 60 lab_ended "$holder" || kill -KILL "$holder"
	rm -rf "$LAB"
}

lab_ended() {
	[ ! -e "/proc/$1/ns/net" ]
}

# lab COMMAND ...: runs it inside as root, in the current folder, with the caller's LAB_* variables.
lab() {
	local ns passed=() name

	ns=/proc/$(<"$LAB/holder")/ns
	for name in "${!LAB@}" ASAN_OPTIONS UBSAN_OPTIONS; do
		passed+=("$name=${!name:-}")
	done
	nsenter --net="$ns/net" --uts="$ns/uts" --ipc="$ns/ipc" --mount="$ns/mnt" \
		--pid="$ns/pid_for_children" env -i -C "$PWD" "${passed[@]}" TZ=UTC \
		PATH="$LAB/bin:/usr/sbin:/usr/bin:/sbin:/bin" timeout 300 "$@" 3>&- 4>&-
}

# lab_as USER COMMAND ...: the same as one of boot.sh's users, in $LAB/work.
lab_as() {
	local user=$1

	shift
	(cd "$LAB/work" && lab setpriv --reuid "$user" --regid lab --clear-groups \
		env USER="$user" HOME="$LAB/work" "$@")
}

# lab_controller stop|start: the controller keeps its state, and reads $LAB/etc/slurm.conf anew.
lab_controller() {
	if [ "$1" = stop ]; then
		lab scontrol shutdown slurmctld
		eventually 120 lab flock -n /run/slurmctld.lock true
	else
		lab setsid -f flock /run/slurmctld.lock slurmctld -D \
			</dev/null >>"$LAB/log/slurmctld" 2>&1
		eventually 120 lab sh -c 'scontrol ping | grep -q UP'
	fi
}

# eventually SECONDS COMMAND ...: tries it until it succeeds.
eventually() {
	local end=$((SECONDS + $1))

	shift
	until "$@"; do
		((SECONDS < end)) || { echo "never true: $*"; return 1; }
		sleep 0.2
	done
}
