# shellcheck shell=bash
# What the benchmarks of the live round share: a trace of real training jobs, and its live run.

# Rounds of a fraction of a second stand for rounds of minutes, so a disk's syncs must shrink too.
[ ! -d /dev/shm ] || export TMPDIR=/dev/shm
# shellcheck source=t/bench/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/common.bash"

train=$SW_BUILD/examples/train

# make_trace SEED JOBS GAP PACE: jobs of examples/train.c, GAP seconds apart on average, whose first
# epochs take about PACE seconds. Their regimes come from one run at full speed, with no planner.
make_trace() {
	local job submit gpus epochs pace

	tsv 'job|submit|gpus|epochs|mode|profile|regimes'
	awk -v seed="$1" -v jobs="$2" -v gap="$3" -v pace="$4" '
		function draw() { seed = seed * 48271 % 2147483647; return seed / 2147483647 }
		BEGIN { for (i = 0; i < 5; i++) draw()
			for (j = 1; j <= jobs; j++) {
				u = draw()
				print j, t + 0, (u < 0.6 ? 1 : u < 0.9 ? 2 : 4), int(20 * 5^draw()), pace * (0.5 + draw())
				t += -gap * log(draw()) } }' |
		while read -r job submit gpus epochs pace; do
			"$train" -s "$job" -e "$epochs" "model.$BASHPID" | awk '{ print $4 }' | uniq -c |
				awk -v OFS='\t' -v row="j$job\t$submit\t$gpus\t$epochs\tgns" -v p="$pace" '
					{ regimes = regimes (NR > 1 ? "," : "") $2 ":" $1 }
					END { print row, "8:" p ",16:" 0.75 * p ",32:" 0.625 * p ",64:" 0.5625 * p, regimes }'
			rm -f model.*
		done
}

# pause_until MOMENT
pause_until() {
	sleep "$(awk -v s="$1" -v now="$EPOCHREALTIME" 'BEGIN { print (s > now ? s - now : 0) }')"
}

# submit_trace TRACE WARM_UP ORIGIN: submits each job at its time, to the state folder. What a
# job really does is in its profile and regimes, and its column `epochs` is only what it claims.
# The profile is the pace on one GPU, so the trainer is not told that it has more.
submit_trace() {
	local job submit gpus epochs profile regimes pace real

	columns job submit gpus epochs profile regimes <"$1" |
		while IFS='|' read -r job submit gpus epochs profile regimes; do
			pace=${profile%%,*}
			real=$(awk -v RS=, -F : '{ n += $2 } END { print n }' <<<"$regimes")
			pause_until "$(awk -v a="$3" -v b="$submit" 'BEGIN { printf "%.3f", a + b }')"
			sw-submit --dir state --name "$job" --gpus "$gpus" --preemptible --epochs "$epochs" \
				--mode gns --profile "$profile" -- \
				env SW_GPUS=1 "$train" -s "${job#j}" -e "$real" -p "${pace#8:}" -w "$2" "$job.model"
		done >/dev/null
}

# run_live TRACE WARM_UP OPTION ...: runs it to its end in a new state folder, as cron would.
run_live() {
	sw-init --local "${@:3}" state >/dev/null
	submit_trace "$1" "$2" "$EPOCHREALTIME" &
	until [ -e state/archive.tsv ] && [ "$(wc -l <state/archive.tsv)" = "$(wc -l <"$1")" ]; do
		sw-round --act --watch 5 state
	done
	wait $!
	columns outcome <state/archive.tsv | sort -u | same 'done'
}
