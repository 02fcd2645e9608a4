#!/usr/bin/env bats
# One machine's jobs side by side: parts of a GPU, CPUs and RAM, what they use, and the admin's limits.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live
load smi

# hog MIB: a script that holds so much RAM until it is stopped.
hog() {
	echo "dd if=/dev/zero bs=$1M count=1 2>/dev/null | sleep 300"
}

# running: how many jobs have been started on each GPU and not ended.
running() {
	sw-status | columns state place | sed -n 's/^running|.*://p' | sort | uniq -c | awk '{ print $2 ":" $1 }'
}

@test "parts run side by side up to a GPU's memory, and a whole job has its GPU to itself" {
	box 2 --gpu-mem 24G --guard no
	start whole
	seq 0 5 | sed 1s/0/n/ | sw-submit --name part --gpu-mem 6G --each - -- sh -c "$IDLE" '{n}' >parts
	round
	running | same 0:1 1:4
	shown gpu-mem "$(head -n 1 parts)" | same 6G

	# Whatever the plan, the executor overfills no GPU.
	late=$(sw-status | columns job state | sed -n 's/|waiting//p')
	node=$(columns node <box/cluster.tsv)
	tsv 'job|action|place' "$late|create|$node:0" "$late|create|$node:1" | sw-exec-local act box |
		columns result | same skipped skipped
	sw-job cancel "$(grep -vx "$late" parts | head -n 1)"
	rounds_until is "$late" running
	running | same 0:1 1:4
	replays
}

@test "a part waits for the memory of one that is stopping, and not for its other neighbours" {
	box 1 --gpu-mem 24G --guard no
	start a --gpu-mem 12G
	submit b "trap 'until [ -e go ]; do sleep 0.05; done; exit' TERM; touch up; sleep 300 & wait" \
		--gpu-mem 12G --preemptible
	rounds_until test -e up
	submit c 'touch ran' --gpu-mem 12G
	sw-round box >/dev/null
	tsv 'job|action|place' "$b|lapse|" "$c|create|$(journal "$a" dispatch place)" |
		sw-exec-local act box | columns result | same pending pending
	[ ! -e ran ]
	touch go
	soon test -e ran
	alive "$pid"
}

@test "a size without a unit, and a request that the machine cannot hold, are refused with the reason" {
	box 2 --gpu-mem 24G
	for option in --gpu-mem --mem; do
		for size in 6 6X G 6GG; do
			run -2 sw-submit $option $size -- true
			[[ $output == *"$option: '$size' is not a number with a unit, such as 512M or 6G"* ]]
		done
		run -2 sw-submit $option 0G -- true
	done
	refuses 'needs 25 GiB of a GPU, and the largest has 24' sw-submit --gpu-mem 25G -- true
	refuses 'gpu-mem: it is a part of one GPU' sw-submit --gpu-mem 6G --gpus 2 -- true
	refuses 'never fits: needs 1 GPU and 100000 CPUs' sw-submit --cpus 100000 -- true
	refuses 'never fits: needs 1 GPU and 921600 GiB' sw-submit --mem 900T -- true
	run -2 sw-init --local --gpu-mem 24G other
	for size in 1.5g 1536M 1536MiB 1572864KB; do
		shown gpu-mem "$(sw-submit --gpu-mem $size -- true)" | same 1.5G
	done
}

@test "where the GPUs' memory is not stated, a part is told that it takes a whole GPU" {
	box 1
	start a --gpu-mem 1G 2>said
	has 'takes a whole GPU, because cluster.tsv has no column gpu_mem_gib' <said
	submit b true --gpu-mem 1G 2>/dev/null
	round
	is "$b" waiting
}

@test "a part gets the variables that restrain JAX and TensorFlow, unless its owner has set them" {
	box 1 --gpu-mem 24G
	script='echo ${XLA_PYTHON_CLIENT_PREALLOCATE-unset} ${TF_FORCE_GPU_ALLOW_GROWTH-unset} >$SW_JOB'
	submit a "$script" --gpu-mem 6G
	TF_FORCE_GPU_ALLOW_GROWTH=false submit b "$script" --gpu-mem 6G
	submit c "$script"
	rounds_until archived "$a" "$b" "$c"
	cat "$a" "$b" "$c" | same 'false true' 'false false' 'unset unset'
}

@test "CPUs and RAM are planned against the machine's, and a job that asks for neither is not held up" {
	box 4 --guard no
	start a --cpus "$(getconf _NPROCESSORS_ONLN)"
	submit b true --cpus 1
	start c
	is "$b" waiting
	sw-job cancel a
	rounds_until archived "$b"

	node=$(columns node <box/cluster.tsv)
	tsv 'node|gpus|mem_gib' "$node|4|10" >box/cluster.tsv
	start d --mem 6G
	start f --mem 4G
	submit e true --mem 1G
	round
	is "$e" waiting
	sw-job cancel f
	rounds_until archived "$e"
}

@test "a job over its RAM is stopped alone, says why, and is not run again" {
	box 3
	start neighbour --mem 100M
	submit a "$(hog 60)" --mem 20M --retries 2
	submit free "$(hog 60)"
	round
	soon ended "$a"
	logged "$a" 'stopped: it used [0-9]*M of RAM, and had asked for 20M'
	rounds_until archived "$a"
	cell "$a" outcome starts <box/archive.tsv | same 'failed|1'
	holds "$(cell "$a" peak_mem_gib <box/archive.tsv) * 1024 > 20"
	soon used "$free" 'peak RAM 6[0-4]M'
	is "$free" running
	alive "$pid"
}

@test "a part over its GPU memory is stopped once it shares, and its log gives both figures" {
	nvidia
	start a --gpu-mem 6G
	greedy=$pid uuid=$(sed -n "s/, $(journal "$a" dispatch place | sed 's/.*://'), .*//p" gpus)
	echo "$uuid, $greedy, 7168 MiB, python3" >apps
	soon logged "$a" 'it used 7G of GPU memory, and had asked for 6G; it will be stopped if another'
	alive "$greedy"
	start b --gpu-mem 6G
	echo "$uuid, $pid, 6144 MiB, python3" >>apps
	soon ended "$a"
	shown state "$a" | same 'failed: stopped: it used 7G of GPU memory, and had asked for 6G'
	soon used "$b" 'peak GPU memory 6G, .*'
	alive "$pid"
}

@test "a reading that is missing or in brackets stops no job" {
	nvidia
	configure executor idle-limit 1
	busy '[N/A]' '[Not Supported]'
	start a --gpu-mem 6G
	first=$pid
	start b --gpu-mem 6G
	printf 'GPU-%s, %s, [Insufficient Permissions], python3\n' aa "$first" bb "$first" >apps
	submit wide true --gpus 2
	sampled "$a"
	echo 9 >status
	sampled "$a"
	round 2>/dev/null
	used "$a" 'peak RAM [0-9]*M'
	alive "$first"
	journal "$a" stop cause | same
	journal "$b" stop cause | same
}

@test "an idle job is warned, and stopped only when that lets another job start" {
	nvidia
	configure executor idle-limit 1
	busy 0 90
	start shell
	first=$pid
	start work
	journal "$shell" dispatch place | has ':0$'
	soon logged "$shell" 'its GPUs have been idle for 1s; it will be stopped if another job waits'
	submit wide true --gpus 2
	submit held true --hold
	round 2>said
	has "$shell: its GPUs have been idle for over 1s" <said
	journal "$shell" stop cause | same
	sw-job cancel work
	rounds_until archived "$shell" "$wide"
	gone "$first"
	shown state "$shell" | has "^failed: stopped: its GPUs had been idle for .*, and $wide waited for them"
	run ! logged "$work" idle
}

@test "an idle interactive job is warned on its terminal, and told there why it was stopped" {
	nvidia
	configure executor idle-limit 1
	busy 0 0
	{ sw-submit --interactive -- sleep 300 2>screen || echo $? >exited; } 3>&- </dev/null &
	rounds_until grep -qs 'its GPUs are idle; it will be stopped if another job waits' screen
	submit wide true --gpus 2
	rounds_until archived "$wide"
	soon test -s exited
	has "stopped: its GPUs had been idle for .*, and $wide waited for them" <screen
}

@test "no more idle jobs are stopped than the waiting job needs, and none for GPUs that it may not have" {
	nvidia
	configure executor idle-limit 1
	busy 0 0
	start a
	start b
	soon logged "$a" 'have been idle'
	soon logged "$b" 'have been idle'
	sw-exec-local reserve repairs --place 0
	submit c "$IDLE"
	rounds_until archived "$b"
	busy 0 90
	rounds_until is "$c" running
	submit d true
	round 2>/dev/null
	journal "$a" stop cause | same
}

@test "peaks and utilisation are shown everywhere, and usage counts the part and its idle time" {
	nvidia
	busy 0 80
	start idler --gpu-mem 6G --cpus 0.5 --mem 1G
	echo "GPU-aa, $pid, 2048 MiB, python3" >apps
	start worker
	soon used "$idler" 'peak GPU memory 2G, peak RAM [0-9]*M, GPU 0% busy'
	soon used "$worker" 'peak RAM [0-9]*M, GPU 80% busy'
	round
	sw-status --show | has "^$idler .* running  *6G .* 2G  *[0-9]*M  *0% "
	sw-status --prometheus >metrics
	has -x "shockwave_job_peak_gpu_memory_bytes{name=\"$idler\"} 2147483648" <metrics
	has -x "shockwave_job_gpu_utilization_ratio{name=\"$worker\"} 0.8" <metrics
	has -x "shockwave_job_idle_gpu_seconds{name=\"$worker\"} 0" <metrics
	sw-job cancel idler worker
	rounds_until archived "$idler" "$worker"
	round
	sw-status --all | has "^$worker .* 80%"
	IFS='|' read -r run_s gpu_s idle_s < <(cell "$idler" run_s gpu_seconds idle_gpu_seconds <box/archive.tsv)
	holds "($gpu_s - $run_s / 4)^2 < 1e-6 && $idle_s > 0 && $idle_s <= $gpu_s"
	sw-import --from state box 2>/dev/null | cell "$idler" gpu_mem_gib cpus mem_gib | same '6|0.5|1'

	# Two hours of a quarter, half of them idle, and an hour and a half of a whole GPU.
	tsv 'job|user|submit|start|finish|run_s|gpus|gpu_seconds|idle_gpu_seconds|gpu_util|peak_gpu_mem_gib' \
		'a|ann|0|0|7200|7200|1|1800|900|20|5' 'b|ann|0|0|5400|5400|1|5400|0|80|3' \
		'c|bob|0|0|3600|3600|1|3600|||' >box/archive.tsv
	sw-report --usage box | columns user gpu_hours idle_gpu_hours gpu_util peak_gpu_mem_gib |
		same 'ann|2|0.25|65|5' 'bob|1|||'
}

@test "a killed monitor is replaced by the next round, and leaves with the last job" {
	box 1
	start a
	soon used "$a" 'peak RAM [0-9]*M'
	monitor=$(find /proc/[0-9]*/fd -lname "$(pwd -P)/box/exec/monitor.lock" 2>/dev/null | cut -d / -f 3) || true
	has -x sw-monitor <"/proc/$monitor/comm"
	kill -9 "$monitor"
	soon gone "$monitor"
	echo nonsense >"box/jobs/$a/used.tsv"
	round
	soon used "$a" 'peak RAM [0-9]*M'
	sw-job cancel a
	round
	soon flock -n box/exec/monitor.lock true
}

@test "the admin's default and greatest time limits hold for new jobs" {
	box 1
	submit old true --hold
	round
	configure executor max-limit 2h
	submit a true --hold
	round
	configure executor default-limit 0.2
	submit b "$IDLE"
	submit c true --limit 1h --hold
	submit d true --limit 3h --hold 2>said
	has 'limit: it is cut to 2h00m, the most that the admin allows' <said
	rounds_until archived "$b"
	shown state "$b" | same 'failed: stopped at its time limit'
	for job in "$old" "$a" "$c" "$d"; do echo "$(shown limit "$job")."; done | same . 2h00m. 1h00m. 2h00m.
}

@test "user-gpus caps what one user holds, and counts parts as fractions" {
	box 4 --gpu-mem 24G --guard no
	configure executor user-gpus 2
	start a
	for name in b c; do start $name --gpu-mem 12G; done
	submit d true --gpu-mem 6G
	submit wide true --gpus 3 2>said
	has 'the job cannot start while the admin allows a user only 2' <said
	round 2>/dev/null
	is "$d" held
	sw-why "$d" | has 'quota'
	sw-job cancel b
	rounds_until archived "$d"
}

@test "a run with --mem is put into a cgroup of its own, and the kernel's kill is explained" {
	box 2
	configure executor cgroup "$PWD/delegated"
	submit a 'until [ -e go ]; do sleep 0.05; done; kill -9 $$' --mem 1G --retries 1
	submit b true --mem 1G
	mkdir -p "delegated/job-$a"
	touch "delegated/job-$a/"{memory.max,memory.swap.max,memory.oom.group,cgroup.procs}
	round
	grep -h '' "delegated/job-$a/"{memory.max,memory.swap.max,memory.oom.group,cgroup.procs} | same 1073741824 0 1 0
	printf '%s\n' 'low 0' 'high 0' 'max 9' 'oom 1' 'oom_kill 2' >"delegated/job-$a/memory.events"
	touch go
	rounds_until archived "$a" "$b"
	shown state "$a" | same 'failed: killed: it needed more RAM than the 1G that it had asked for'
	cell "$a" starts <box/archive.tsv | same 1
	logged "$b" "its memory is only watched: .*/job-$b/memory.max: No such file"
	cell "$b" outcome <box/archive.tsv | same 'done'
}
