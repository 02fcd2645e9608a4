#!/usr/bin/env bash
# store.sh BUILD [NAME]: stores what a release wrote, so that later versions are tested against it.
#
# Run it once for each release, as root, with the release's build folder, and commit the new folder
# t/compat/NAME, by default its version. t/compat.bats and t/slurm/compat.bats test every such
# folder. Never change or remove its stored files.
#
#   interface.txt  the tools, options, words, keys and columns: the output of interface.sh.
#                  A release needs none if a later one has all of its names
#   pages.txt      the manual's pages
#   files.tar.gz   examples/: the user's tables of the day
#                  trace.tsv, snapshot/, run.tsv: from sw-gen and sw-sim
#                  local/, slurm/: a state folder of each executor, in the middle of its work
#                  busy/: a local one with a sweep, a dependency, a hold and --on-end
#
# The archive keeps the modes and links that git would lose. In its files, @HERE@ stands for the
# folder that it is unpacked in, and @UID@ and @GID@ for whoever runs the test.
set -eu

bats_require_minimum_version() { :; }
# shellcheck source=t/helper.bash
. "$(dirname "$0")/../helper.bash"
# shellcheck source=t/slurm/lab.bash
. "$ROOT/t/slurm/lab.bash"
# shellcheck source=t/compat/stored.bash
. "$ROOT/t/compat/stored.bash"

# job NAME [OPTION ...]: it reports an epoch, and runs for as long as the file `hold` exists.
job() {
	# shellcheck disable=SC2016 # the job expands them
	env -i PATH=/usr/bin:/bin WORD='a;b %41' "$SW_BUILD/bin/sw-submit" --dir local --name "$@" -- \
		sh -c 'echo "${SW_JOB%-*} $WORD" >>started
			printf "1\t32\t0.01\n" >>"$SW_EVENTS"
			while [ -e hold ]; do sleep 0.1; done
			[ "${SW_JOB%-*}" != failed ]'
}

# round_shows JOB STATE
round_shows() {
	sw-round --act local
	sw-status local | columns job state | has -x "$1|$2"
}

store_local() {
	local suspended

	sw-init --local --gpus 2 --round 100 --min-lease 0 --restart 0 --guard no --learn no \
		--half-life 0 local >/dev/null
	tsv 'node|gpus|state' 'gpu1|2|up' >local/cluster.tsv
	sed -i 's/^records\t.*/records\t3/' local/config.tsv
	cp examples/accounts.tsv local
	eventually 60 round_shows "$(job 'done' --model resnet18 --epochs 1)" 'done'
	eventually 60 round_shows "$(job failed --retries 0)" failed

	# From here on, only the records know what the accounts have used.
	cut -f 1-4 examples/accounts.tsv >local/accounts.tsv
	touch hold
	suspended=$(job suspended --gpus 2 --preemptible --epochs 1000 --profile 32:1000)
	eventually 60 round_shows "$suspended" running
	eventually 60 grep -q ^suspended started
	eventually 60 round_shows "$(job running --gpus 2 --epochs 2 --profile 32:1)" running
	eventually 60 grep -q ^running started
	job waiting --limit 3600 --signal USR1 --grace 5 >/dev/null
	doomed=$(job cancelled)
	sw-round --act local
	sw-submit --dir local --cancel "$doomed"
	job spooled >/dev/null
	cp -a local "$stored"
}

# A sweep with one row done, one running and one waiting, and jobs that wait in other ways.
store_busy() {
	local submit=(env -i "PATH=/usr/bin:/bin" "$SW_BUILD/bin/sw-submit" --dir busy) sweep held

	sw-init --local --gpus 2 --round 100 busy >/dev/null
	tsv 'node|gpus|state' 'gpu1|2|up' >busy/cluster.tsv
	sed -i 's/^records\t.*/records\t2/' busy/config.tsv
	printf '%s\n' lr 0.1 0.2 0.3 >grid.csv
	# shellcheck disable=SC2016 # the jobs expand them
	sweep=$("${submit[@]}" --name sweep --each grid.csv --max-running 1 \
		--on-end 'echo "${SW_JOB##*.} $SW_OUTCOME" >>notified' -- \
		sh -c 'echo "$0" >>rows; while [ "$0" != 0.1 ] && [ -e hold ]; do sleep 0.1; done' '{lr}' |
		sed -n '1s/[.]1$//p')
	"${submit[@]}" --name report --after "$sweep" -- sh -c 'echo report >>rows' >/dev/null
	held=$("${submit[@]}" --name held --limit 60 -- true)
	sw-job --dir busy hold "$held"
	sw-job --dir busy set --limit 7200 "$held"
	eventually 60 sh -c 'sw-round --act busy && grep -qsx 0.2 rows && test -s notified'
	sw-round --act busy
	cp -a busy "$stored"
}

store_slurm() {
	slurm_up
	lab_as planner sw-init --round 5 --slurm slurm -- --level advisory >/dev/null
	lab_as planner sw-round --act slurm
	lab_as planner sw-round --act slurm
	cp -a "$LAB/work/slurm" "$stored"
	substitute "$LAB/work" @HERE@ "$stored/slurm"
}

# promised: the lines of interface.sh, with a stage's column only where the pipe first has it.
promised() {
	awk '$NF ~ /^r([2-9]|[1-9][0-9])$/ { next }
		$1 == "pipeline" || $2 ~ /^kept/ {
			stage = $2
			gsub(/.*\/|[.]tsv:/, "", stage)
			at = index("predict estimate budget solve place", stage)
			if (at && $1 != "pipeline" && $NF != "job") next
			if (at && $1 == "pipeline") {
				if (!($NF in first) || at < first[$NF]) { first[$NF] = at; line[$NF] = $0 }
				next
			}
		}
		{ print }
		END { for (name in line) print line[name] }' | LC_ALL=C sort
}

none_runs() {
	[ -z "$(find "$work"/{local,busy}/exec/running -type f 2>/dev/null)" ]
}

finish() {
	lab_down
	rm -f "$work/hold"
	eventually 60 none_runs
	rm -rf "$work"
}

SW_BUILD=$(realpath "$1")
PATH=$SW_BUILD/bin:$PATH
version=$(sw-plan --version)
out=$ROOT/t/compat/${2:-${version##* }}
mkdir "$out"
work=$(realpath "$(mktemp -d)")
stored=$work/stored
trap finish EXIT
umask 022
cd "$work"

mkdir examples "$stored"
cp -R "$ROOT"/examples/{accounts.tsv,import,slurm,snapshot} examples
sw-gen --count 12 --users 3 --rate 1000 >trace.tsv
sw-sim --gpus 4 --record snapshot --at 5 trace.tsv >run.tsv
cp -R examples trace.tsv snapshot run.tsv "$stored"
"$ROOT/t/compat/interface.sh" "$stored" | promised >"$out/interface.txt"
basename -a "$ROOT"/man/*.[17] "$ROOT"/formats/*.5 | LC_ALL=C sort >"$out/pages.txt"
store_local
store_busy
store_slurm

cd "$stored"
# The substitutions change the records' tables, which would then count as damaged.
rm -f {local,busy,slurm}/history/*/checksums.tsv
substitute "$work" @HERE@ .
substitute "$(</proc/sys/kernel/random/boot_id)" an-earlier-boot .
substitute $'uid=0\tgid=0' $'uid=@UID@\tgid=@GID@' .
tar -c --sort name --owner 0 --group 0 --numeric-owner -- * | gzip -9n >"$out/files.tar.gz"
