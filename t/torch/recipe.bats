#!/usr/bin/env bats
# examples/train.py, on the processor. SW_PYTHON names a Python that has PyTorch.

load ../helper
load ../live

python=${SW_PYTHON:-/usr/bin/python3}
recipe=("$ROOT/examples/train.py" --epochs 8)
export OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo

same_model() {
	"$python" - "$@" <<-'END'
		import sys, torch
		a, b = (torch.load(path)["model"] for path in sys.argv[1:])
		sys.exit(len(a) != 4 or any(not torch.equal(a[k], b[k]) for k in a))
	END
}

# survives GPUS COMMAND ...: preempted twice, it ends as if it had been left alone.
survives() {
	"${@:2}" "${recipe[@]}" alone.pt
	box "$1" --guard no --learn no --restart 0
	job=$(sw-submit --gpus "$1" --preemptible --epochs 8 -- "${@:2}" "${recipe[@]}" --pace 0.05 model.pt)
	round
	for epoch in 2 5; do
		soon grep -q "^$epoch	" "box/jobs/$job/events"
		preempt "$job"
	done
	rounds_until archived "$job"
	same_model alone.pt model.pt
	cell "$job" outcome starts observed <box/archive.tsv | same 'done|3|64:4,128:4'
	awk -F '\t' '$3 != "" { print $1 }' "box/jobs/$job/events" | same 1 2 3 4 5 6 7 8
	run -1 logged "$job" 'killed after'
}

@test "the recipe survives preemption" {
	survives 1 "$python"
}

@test "with two ranks it survives too, and only one of them reports" {
	port=$("$python" -c 'import socket
s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	# These are the variables that torchrun sets. Debian 12's own fails under its Python.
	export MASTER_ADDR=127.0.0.1 MASTER_PORT=$port WORLD_SIZE=2
	# shellcheck disable=SC2016
	survives 2 sh -c 'RANK=1 "$@" & RANK=0 "$@" && wait $!' sh "$python"
}

@test "it trains where there is no planner, or its file cannot be written" {
	env -u SW_EVENTS "$python" "${recipe[@]}" absent.pt
	SW_EVENTS=/dev/full "$python" "${recipe[@]}" full.pt
	same_model absent.pt full.pt
	"$python" "${recipe[@]}" --epochs 1 short.pt
	run -1 same_model absent.pt short.pt
}
