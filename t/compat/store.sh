#!/usr/bin/env bash
# store.sh BUILD: stores what a release wrote, so that later versions are tested against it.
#
# Run it once for each release, as root, with the release's build folder, and commit the new folder
# t/compat/VERSION. t/compat.bats and t/slurm/compat.bats test every such folder. Never change or
# remove an old one.
#
#   interface.txt  the tools, options, words, keys and columns: the output of interface.sh
#   pages.txt      the manual's pages
#   files.tar.gz   examples/: the user's tables of the day
#                  trace.tsv, snapshot/, run.tsv: from sw-gen and sw-sim
#                  local/, slurm/: a state folder of each executor, in the middle of its work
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

store_slurm() {
	slurm_up
	lab_as planner sw-init --round 5 --slurm slurm -- --level advisory >/dev/null
	lab_as planner sw-round --act slurm
	lab_as planner sw-round --act slurm
	cp -a "$LAB/work/slurm" "$stored"
	substitute "$LAB/work" @HERE@ "$stored/slurm"
}

finish() {
	local lock

	rm -f "$work/hold"
	for lock in "$work"/local/exec/queue/*/lock; do
		flock "$lock" true
	done
	lab_down
	rm -rf "$work"
}

SW_BUILD=$(realpath "$1")
PATH=$SW_BUILD/bin:$PATH
version=$(sw-plan --version)
out=$ROOT/t/compat/${version##* }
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
"$ROOT/t/compat/interface.sh" "$stored" >"$out/interface.txt"
basename -a "$ROOT"/man/*.[17] "$ROOT"/formats/*.5 | LC_ALL=C sort >"$out/pages.txt"
store_local
store_slurm

cd "$stored"
# The substitutions change the records' tables, which would then count as damaged.
rm -f {local,slurm}/history/*/checksums.tsv
substitute "$work" @HERE@ local
substitute "$(</proc/sys/kernel/random/boot_id)" an-earlier-boot local
sed -i 's/^uid\t.*/uid\t@UID@/; s/^gid\t.*/gid\t@GID@/' local/exec/queue/*/owner.tsv
tar -c --sort name --owner 0 --group 0 --numeric-owner -- * | gzip -9n >"$out/files.tar.gz"
