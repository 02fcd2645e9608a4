# shellcheck shell=bash
# A state folder whose GPUs are those of a stand-in for nvidia-smi or amd-smi.

init() {
	chmod +x bin/*
	PATH=$PWD/bin:$PATH sw-init --local --round 100 --min-lease 0 --restart 0 --guard no --learn no \
		box >/dev/null
	export SW_DIR=$PWD/box
}

# nvidia-smi answers with the files gpus (by default two) and apps. It first runs the file before,
# and exits with the number in the file status.
nvidia() {
	mkdir bin
	touch apps before
	echo 0 >status
	[ -e gpus ] || printf 'GPU-%s, P8, 31, 24576 MiB, 50 %%, NVIDIA RTX A5000\n' 'aa, 0' 'bb, 1' >gpus
	cat >bin/nvidia-smi <<-END
		#!/bin/sh
		cd '$PWD' && . ./before
		case "\$*" in
		'--query-gpu=uuid,index,pstate,temperature.gpu,memory.total,utilization.gpu,name --format=csv,noheader') cat gpus ;;
		'--query-compute-apps=gpu_uuid,pid,used_memory,process_name --format=csv,noheader') cat apps ;;
		*) exit 2 ;;
		esac && exit \$(cat status)
	END
	init
}

# start NAME [OPTION ...]: runs an idle job, and sets pid.
# shellcheck disable=SC2034
start() {
	submit "$1" "$IDLE" "${@:2}"
	round
	soon test -e "${!1}.pids"
	read -r pid _ <"${!1}.pids"
}

# says PATTERN: after a round, sw-status does.
says() {
	{ sw-status 2>&1 || true; } | has -e "$1"
}

# fresh: forgets an answer that was kept because the machine is busy.
fresh() {
	rm -f box/exec/smi.tsv
}

# used JOB PATTERN: sw-job show says so of a run.
used() {
	shown '  used' "$1" | grep -qx -- "$2"
}

# sampled JOB: the monitor has taken two more samples of it, so one of all that was before.
sampled() {
	local file=box/jobs/$1/used.tsv

	for _ in 1 2; do
		cat "$file" >before.tsv 2>/dev/null || true
		soon differs "$file" before.tsv
	done
}

differs() {
	[ -e "$1" ] && ! cmp -s "$1" "$2"
}

# busy PERCENT ...: the utilisation of each GPU from now on.
busy() {
	awk -F ', ' -v OFS=', ' -v all="$*" 'BEGIN { split(all, p, " ") } { $6 = p[NR]; print }' gpus >gpus.new
	mv gpus.new gpus
	fresh
}
