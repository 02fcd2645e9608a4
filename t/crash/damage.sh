#!/usr/bin/env bash
# damage.sh list: prints a line "KIND HOW" for each kind of file in a state folder, and each way in
# which it can be damaged. The jobs' files of one name are a kind, unless DAMAGE_EACH is set.
# damage.sh KIND HOW: does that damage in a new folder, which is removed if all ends well.
set -e

bats_require_minimum_version() { :; }
# shellcheck source=t/helper.bash
. "$(dirname "$0")/../helper.bash"
# shellcheck source=t/live.bash
. "$ROOT/t/live.bash"
# shellcheck source=t/harm.bash
. "$ROOT/t/harm.bash"

job() {
	sw-submit --name "$1" "${@:3}" -- "$ROOT/t/crash/job.sh" ${2:+"$2"}
}

# One job has left the queue, two were archived by the last round, one has ended since, one runs,
# one waits, one is held, and one is in the spool.
prepare() {
	box 3 --replan lazy
	configure config alert-hook 'cat >>../alerts'
	sw-exec-local reserve box later --from 4000000000
	sw-exec-local reserve box last --from 4100000000
	touch starts violations told
	exec 7>first 8>second 9>third
	flock 7
	flock 8
	flock 9
	old=$(job old '') finished=$(job finished first --on-end 'printenv SW_OUTCOME >>told')
	running=$(job running third)
	round
	soon ended "$old"
	unseen=$(job unseen second)
	round
	flock -u 7
	soon ended "$finished"
	waiting=$(job waiting '' --gpus 3) held=$(job held '') unwanted=$(job unwanted '')
	sw-job hold "$held"
	sw-job cancel "$unwanted"
	round
	flock -u 8
	soon ended "$unseen"
	soon test -s told
	soon ended "$finished"
	spooled=$(job spooled '')
}

# A line "KIND PATH" for each file. The records before the latest are never read, and are one kind.
# The monitor writes used.tsv at times of its own, so t/sharing.bats damages that.
files() {
	local jobs='s,^jobs/[^/]*/,jobs/JOB/,; s,^(exec/(jobs|running|requests))/.*,\1/JOB,; s,history/[0-9]*/.*,earlier-records,'

	(cd box && find . -ignore_readdir_race ! -name '*used.tsv*' ! -type d | cut -c 3- | sort) >paths
	sed -E "s,^$(readlink box/latest),latest,; s,-[0-9a-z]{6}([/.]),\\1,
		${DAMAGE_EACH:+b}
		$jobs" paths | paste -d ' ' - paths
}

list() {
	prepare
	files | while read -r kind path; do
		echo "$kind removed"
		[ -L "box/$path" ] || [ ! -s "box/$path" ] || printf '%s\n' "$kind "{emptied,shortened,torn}
	done | sort -u
}

contents() {
	find box -ignore_readdir_race ! -name lock ! -name '*used.tsv*' ! -path "box/jobs/$running" \
		! -path "box/jobs/$running/journal" -printf '%p %i %s %T@\n'
}

only_looks() {
	contents >before
	sw-status --all box || [ $? = 1 ]
	sw-why box "$running" || [ $? = 1 ]
	sw-job show --mine || [ $? = 1 ]
	contents | diff before - >&3
} 3>&1 >/dev/null 2>&1

# Whether the round may be silent: the file is a copy, a lock or unread, or may rightly be so.
goes_unnamed() {
	case "$1 $2" in
	jobs/*/log\ removed | jobs/*/journal\ *) [ -n "${DAMAGE_EACH:-}" ] ;;
	jobs/* | backup/* | earlier-records* | history/* | *lock\ * | exec/bell* | exec/expired* | exec/request.tsv* | exec/jobs/* | exec/running/* | 'latest removed') ;;
	latest/results.tsv\ [rs]* | latest/checksums.tsv\ [rs]* | 'archive.tsv removed') ;;
	spool/*\ removed | hooks.log*) ;;
	*) false ;;
	esac
}

# A table of the admin's is left as it is, and the message says where to get it back from.
first_round() {
	if ! round 2>said; then
		[[ $1 != */* ]]
		grep -q "$1.*restore it by copying $PWD/box/backup/$1" said
		cp "box/backup/$1" box
		round
	fi
	goes_unnamed "$1" "$2" || grep -qF "$(basename "${1%/JOB}")" <(sed -E 's,-[0-9a-z]{6}([/.]),\1,' said)
}

recovers() {
	local ran=("$old" "$finished" "$unseen" "$running" "$waiting" "$held") unrun=("$unwanted")

	case "$1 $2" in
	spool/*\ removed) refuses_to_show "$spooled" ;;
	spool/*) unrun+=("$spooled") && sw-job show "$spooled" | has 'failed: its request was damaged' ;;
	*) ran+=("$spooled") ;;
	esac
	is "$running" running
	is "$held" held
	flock -u 9
	sw-job release "$held"
	rounds_until archived "$running" "$waiting" "$held" "${ran[-1]}"
	same <violations
	same 'done' <told
	sort starts | diff - <(printf '%s\n' "${ran[@]}" | sort)
	# An archive that has gone was moved away, for all that a round can tell.
	[ "$1 $2" != 'archive.tsv removed' ] || tail -n +2 box/archive.tsv | cat kept - >whole
	[ -e whole ] || cp box/archive.tsv whole
	columns job <whole | sort | diff - <(printf '%s\n' "${ran[@]}" "${unrun[@]}" | sort)
	columns job outcome <whole | grep '|done' | sort | diff - <(printf '%s|done\n' "${ran[@]}" | sort)
	timeout 60 sw-job wait "${ran[@]}"
	sw-status --all box >/dev/null 2>&1
}

refuses_to_show() {
	{ sw-job show "$1" 2>&1 || true; } | has 'no such job'
}

trial() {
	prepare
	cp box/archive.tsv kept
	files | awk -v kind="$1" '$1 == kind { print "box/" $2 }' >victims
	[ -s victims ]
	while read -r path; do harm "$2" "$path"; done <victims
	only_looks
	first_round "$@"
	recovers "$@"
}

folder=${1//\//-}.${2:-}
mkdir "$folder"
cd "$folder"
set -E
trap 'echo "$PWD: line $LINENO: $BASH_COMMAND" >&2' ERR
trap 'flock -u 9; stop_jobs' EXIT
if [ "$1" = list ]; then list; else trial "$@"; fi
flock -u 9
stop_jobs
cd ..
rm -rf "$folder"
