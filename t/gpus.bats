#!/usr/bin/env bats
# Real GPUs, as stand-ins for nvidia-smi and amd-smi show them.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live
load smi

# devices GPUS: what a job of this many GPUs finds in the variables of CUDA, ROCr and HIP.
devices() {
	submit a 'echo $CUDA_VISIBLE_DEVICES $ROCR_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES >got' --gpus "$1"
	rounds_until archived "$a"
	cat got
}

@test "a GPU that an outside process uses is withheld until that has gone" {
	nvidia
	echo 'GPU-aa, 99999999, 210 MiB, python3' >apps
	fresh
	devices 1 | same 1
	says ':0 is withheld: process 99999999 uses it outside the planner'
	submit b true --gpus 2
	round 2>/dev/null
	is "$b" waiting || is "$b" held
	echo 'No running processes found' >apps
	rounds_until archived "$b"
}

@test "an outside process that shares a preempted job's GPU keeps the next job off it" {
	nvidia
	start a --preemptible --gpus 2 --limit 1e6
	echo "GPU-bb, $pid, 210 MiB, sleep" >apps
	run -0 round
	[ -z "$output" ]
	echo "GPU-bb, 99999999, 210 MiB, [Not Found]" >apps
	fresh
	submit b 'touch ran' --gpus 2 --limit 10
	round
	soon ended "$a"
	soon ended "$b"
	[ ! -e ran ]
	: >apps
	rounds_until test -e ran
}

@test "a lost GPU is known by its UUID, however the others are then numbered" {
	printf 'GPU-%s, P8, 31\n' 'a, 0' 'b, 1' 'c, 2' 'd, 3' >gpus
	nvidia
	devices 4 | same 0,1,2,3
	for rest in 'GPU-c, 2\nGPU-d, 3' 'GPU-c, 1\nGPU-d, 2'; do
		printf 'GPU-a, 0\n%b\n' "$rest" >gpus
		fresh
		devices 3 | same GPU-a,GPU-c,GPU-d
		says ':1 is withheld: nvidia-smi no longer lists GPU-b'
	done
	echo 'GPU-d, 99999999, 210 MiB, python3' >apps
	fresh
	devices 2 | same GPU-a,GPU-c

	# The card is replaced.
	: >apps
	printf 'GPU-%s\n' 'a, 0' 'e, 1' 'c, 2' 'd, 3' >gpus
	devices 4 | same 0,1,2,3

	# A folder of the first release has no list of UUIDs.
	rm box/gpus.tsv
	sed -i /GPU-e/d gpus
	fresh
	for _ in 1 2; do devices 3 | same GPU-a,GPU-c,GPU-d; done
}

@test "a GPU that nvidia-smi complains of costs only itself, whatever the exit status" {
	nvidia
	echo 'echo "Unable to determine the device handle for GPU0: 0000:41:00.0: Unknown Error"' >before
	sed -i /GPU-aa/d gpus
	for status in 0 15; do
		echo $status >status
		fresh
		devices 1 | same GPU-bb
		says ':0 is withheld: nvidia-smi no longer lists GPU-aa, and says: Unable .* Unknown Error'
	done
}

@test "a GPU that requires a reset is withheld, and a reading that is unknown is no fault" {
	nvidia
	printf '%s\n' 'GPU-aa, 0, [GPU requires reset], [GPU requires reset]' \
		'GPU-bb, 1, [N/A], [Not Supported]' >gpus
	fresh
	devices 1 | same GPU-bb
	says ':0 is withheld: nvidia-smi says that it requires a reset'
	sed -i 's/\[GPU requires reset]/0/g' gpus
	devices 2 | same 0,1
}

@test "a running job is not stopped when its GPU's reading goes bad" {
	nvidia
	start a --gpus 2 --preemptible
	for answer in 'GPU-aa, 0, [GPU requires reset], [N/A]' '[Unknown Error], [Unknown Error]'; do
		echo "$answer" >gpus
		fresh
		round 2>/dev/null
		columns job action <box/latest/actions.tsv | has -x "$a|extend"
	done
	alive "$pid"
}

@test "a desktop's daemons and an MPS server withhold no GPU, unless the admin says so" {
	nvidia
	printf 'GPU-%s\n' 'aa, 99999970, 210 MiB, /usr/bin/nvidia-cuda-mps-server' \
		'bb, 99999971, 210 MiB, /usr/libexec/gnome-remote-desktop-daemon' 'bb, 99999972, 210 MiB, ptyxis --new a,b' >apps
	devices 2 | same 0,1
	echo 'GPU-aa, 99999973, 210 MiB, /home/ann/gnome-env/bin/python3' >>apps
	fresh
	devices 1 | same 1
	configure executor ignore-processes 'nvidia-cuda-mps-server, py*'
	devices 1 | same 0
}

@test "a process on another job's GPU is reported with both names, and an outsider's too" {
	nvidia
	start a
	first=$pid
	start b
	gpu=$(cell "$a" place <box/latest/leases.tsv | sed 's/.*://')
	uuid=$(sed -n "s/, $gpu, .*//p" gpus)
	printf '%s, %s, 210 MiB, python3\n' "$uuid" "$first" "$uuid" "$pid" "$uuid" $$ "$uuid" 99999999 >apps
	fresh
	round 2>said
	sed 's/^sw-round: \(warning: \)\?//' said | sort | same \
		"$a: its GPU $gpu is also used by process $pid of $b" \
		"$a: its GPU $gpu is used by process $$, which no job started" \
		"$b: its process $pid uses GPU $gpu, which is that of $a"
	sw-why "$a" | has "process $pid of $b"
}

@test "if nvidia-smi fails or talks nonsense, nothing starts and the admin sees what it said" {
	nvidia
	submit a 'touch ran'
	echo 'Segmentation fault' >apps
	fresh
	round 2>said
	has "cannot understand 'Segmentation fault'" <said
	printf '%s\n' 'Failed to initialize NVML: Driver/library version mismatch' 'NVML: 580.95' >gpus
	echo 18 >status
	round
	run -1 sw-status box
	[[ $output == *"exit status 18: Failed to initialize NVML: Driver/library version mismatch; free"* ]]
	[ ! -e ran ]
}

@test "a process of nvidia-smi's that hangs does not keep the round's lock" {
	nvidia
	echo 'sleep 5 >/dev/null 2>&1 &' >before
	round
	flock -n box/lock true
}

@test "a slow nvidia-smi is asked once for many rounds, and a process that has exited is forgotten" {
	nvidia
	sleep 300 3>&- &
	echo "GPU-aa, $!, 210 MiB, python3" >apps
	echo 'echo >>calls; sleep 3' >before
	fresh
	round 2>said
	has ':0 is withheld' <said
	kill $!
	wait $! || true
	for _ in 1 2 3; do devices 2 | same 0,1; done
	[ "$(wc -l <calls)" = 2 ]
}

@test "AMD's GPUs are found with amd-smi, and a job gets AMD's variables there" {
	mkdir bin
	printf '#!/bin/sh\nexit 9\n' >bin/nvidia-smi
	printf '%s\n' '#!/bin/sh' "[ \"\$2\" = --json ] && cat '$PWD'/\$1.json" >bin/amd-smi
	cat >list.json <<-'END'
		[
		    {"gpu": 0, "bdf": "0000:03:00.0", "uuid": "a1ff74a1-0000-1000-80aa-000000000001"},
		    {"gpu": 1, "bdf": "0000:04:00.0", "uuid": "N/A", "kfd_id": 7},
		    {"gpu": 2, "bdf": "0000:05:00.0", "uuid": "N/A", "kfd_id": 8}
		]
	END
	cat >process.json <<-'END'
		[{"gpu":0,"process_list":[{"process_info":{"name":"a \"gpu\": 1","pid":99999998,
		  "memory_usage":{"vram_mem":{"value":9500000000,"unit":"B"}}}}]},
		 {"gpu":1,"process_list":[{"process_info":"No running processes detected"}]},
		 {"gpu":2,"process_list":[{"process_info":{"name":"gnome-shell","pid":99999999}}]}]
	END
	init
	columns uuid <box/gpus.tsv | same a1ff74a1-0000-1000-80aa-000000000001 0000:04:00.0 0000:05:00.0
	devices 2 | same '1,2 1,2 0,1'
	says ':0 is withheld: process 99999998 uses it outside the planner'
}

@test "amd-smi tells of models, memory and use, in either nesting" {
	mkdir bin
	printf '%s\n' '#!/bin/sh' "cat '$PWD'/\$1.json" >bin/amd-smi
	printf '#!/bin/sh\nexit 9\n' >bin/nvidia-smi
	echo '[{"gpu": 0, "bdf": "0000:03:00.0"}, {"gpu": 1, "bdf": "0000:04:00.0"}]' >list.json
	echo '[]' >process.json
	echo '[{"gpu": 0, "asic": {"market_name": "AMD Instinct MI210"}},
		{"gpu": 1, "asic": {"market_name": "Radeon PRO W7900"}}]' >static.json
	cat >metric.json <<-'END'
		{"gpu_data": [
		 {"gpu": 0, "usage": {"gfx_activity": {"value": 87, "unit": "%"}},
		  "mem_usage": {"total_vram": {"value": 65536, "unit": "MB"}}},
		 {"gpu": 1, "usage": {"gfx_activity": "N/A"}, "mem_usage": {"total_vram": "N/A"}}]}
	END
	init
	columns type gpu_mem_gib <box/cluster.tsv | same 'instinct-mi210|64' 'radeon-pro-w7900|'
	start a --gpu-mem 6G --types instinct-mi210
	echo '[{"gpu":0,"process_list":[{"process_info":{"name":"python3","pid":'"$pid"',
		"memory_usage":{"gtt_mem":{"value":7,"unit":"B"},
		"vram_mem":{"value":5368709120,"unit":"B"}}}}]}]' >process.json
	soon used "$a" 'peak GPU memory 5G, peak RAM [0-9]*M, GPU 87% busy'
}

@test "GPUs of different models are different types, and keep the machine's numbers" {
	printf 'GPU-%s, P8, 31, %s MiB, 0 %%, NVIDIA %s\n' 'a, 0' 24576 'GeForce RTX 4090' \
		'b, 1' 81920 'A100 80GB PCIe' 'c, 2' 81920 'A100 80GB PCIe' >gpus
	nvidia
	columns gpus type gpu_mem_gib <box/cluster.tsv | same '1|rtx-4090|24' '2|a100-80gb-pcie|80'
	devices 2 | same 1,2
	start b --gpu-mem 30G
	IDLE='echo $CUDA_VISIBLE_DEVICES >got; '$IDLE start c --types rtx-4090
	same 0 <got
	devices 1 | has -x '[12]'
	refuses 'never fits' sw-submit --gpus 3 -- true
	refuses 'never fits' sw-submit --types h100 -- true
	sw-job cancel b c
	rounds_until archived "$b" "$c"
	echo 'GPU-b, 99999999, 9 MiB, python3' >apps
	fresh
	sw-exec-local reserve some --place 0
	devices 1 | same 2
	says '-1:0 is withheld'
	sw-exec-local reserve all
	submit d true
	round 2>/dev/null
	run ! is "$d" running
	replays
}

@test "a GPU that has parts takes no more once it requires a reset, and they run on" {
	nvidia
	start a --gpu-mem 6G --preemptible
	gpu=$(journal "$a" dispatch place | sed 's/.*://')
	sed -i "/, $gpu, /s/P8/[GPU requires reset]/" gpus
	fresh
	for name in b c; do
		start $name --gpu-mem 6G 2>/dev/null
		journal "${!name}" dispatch place | has ":$((1 - gpu))\$"
	done
	says ":$gpu is withheld: nvidia-smi says that it requires a reset"
	journal "$a" stop cause | same
	replays
}
