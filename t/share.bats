#!/usr/bin/env bats
# sw-share. The captures in t/fair are from Slurm 22.05.8.

load helper

FAIR=$ROOT/t/fair

# matches CASE COLUMN:OURS ...: every value that sshare printed there is ours, to a millionth.
matches() {
	local case=$1 pair

	shift
	for pair; do
		tr '|' '\t' <"$FAIR/$case/sshare.txt" | columns Account User "${pair%:*}" | tr -d ' ' >theirs
		columns account user "${pair#*:}" <ours.tsv >mine
		awk -F '|' -v what="$pair" 'NR == FNR { ours[$1, $2] = $3; next }
			$3 == "" { next }
			{ n++; x = ours[$1, $2] }
			x == "" || ($3 == "inf" ? x != "inf" : (x - $3)^2 > 1e-12) { print what, $0, x }
			END { if (n < 16) print what ": only " n }' mine theirs | same
	done
}

factors() {
	sw-share "$@" | columns user fairshare | awk -F '|' '$1 != "" { printf "%s|%.4f\n", $1, $2 }'
}

@test "Fair Tree gives every value of the capture" {
	cut -d '|' -f 1-3,5 "$FAIR/tree/sshare.txt" | sw-share --sshare - >ours.tsv
	matches tree FairShare:fairshare LevelFS:level_fs NormShares:norm_shares \
		NormUsage:norm_usage EffectvUsage:effective_usage
}

@test "classic gives every value of the capture" {
	sw-share --algorithm classic --sshare "$FAIR/classic/sshare.txt" >ours.tsv
	matches classic FairShare:fairshare NormShares:norm_shares EffectvUsage:effective_usage
	sw-share --config "$FAIR/classic/config.txt" --sshare "$FAIR/classic/sshare.txt" | cmp - ours.tsv
}

@test "the jobs behind the capture give its usage and factors" {
	sw-share --config "$FAIR/tree/config.txt" --sshare "$FAIR/tree/sshare.txt" \
		--sacct "$FAIR/sacct-usage.txt" --now 1798177123 >ours.tsv
	matches tree RawUsage:usage FairShare:fairshare
}

@test "the output is an accounts table that gives the same again" {
	sw-share --sshare "$FAIR/tree/sshare.txt" --assoc "$FAIR/tree/assoc.txt" >ours.tsv
	sw-share --accounts ours.tsv | cmp - ours.tsv
	columns user priority <ours.tsv | grep frank | same 'frank|50'
}

@test "tied users share a rank, no usage comes first, and no shares last" {
	tsv 'account|user|shares|usage' 'root|a|1|10' 'root|b|2|20' 'root|c|1|0' 'root|d|0|0' 'root|e|1|90' >tree.tsv
	factors --accounts tree.tsv | same 'a|0.8000' 'b|0.8000' 'c|1.0000' 'd|0.2000' 'e|0.4000'
}

@test "tied accounts are walked by name, or in the order that Slurm's own factors show" {
	# walk FACTOR ...: as Slurm printed them, in an order with b first or with e, which is empty.
	walk() {
		printf '%s\n' 'Account|User|RawShares|RawUsage|FairShare' 'root|||9|' ' root|top|1|9|1' \
			' a||0|0|' "  a|a1|1|0|$1" "  a|a2|0|0|$2" ' b||0|0|' "  b|b1|1|0|$3" ' e||0|0|' >sshare
		factors --sshare sshare "${@:4}" | cut -d '|' -f 2 | paste -s -d ' '
	}
	walk 0.75 0.25 0.75 | same '1.0000 0.7500 0.5000 0.5000'
	walk 0.75 0.25 0.75 --follow-ties | same '1.0000 0.7500 0.2500 0.7500'
	walk 1 0.5 0.5 --follow-ties | same '1.0000 1.0000 0.5000 0.5000'
	walk 0.7 0.1 0.6 --follow-ties | same '1.0000 0.7500 0.5000 0.5000'
}

@test "dampening divides classic's exponent" {
	tsv 'account|user|usage' 'root|a|100' 'root|b|0' >tree.tsv
	factors --accounts tree.tsv --algorithm classic | same 'a|0.2500' 'b|1.0000'
	factors --accounts tree.tsv --algorithm classic --dampening 2 | same 'a|0.5000' 'b|1.0000'
}

@test "Agave's example: 0.5 at once, 0.71 after a week, and 0.96 after four" {
	tsv 'account|user' 'root|r' >tree.tsv
	tsv 'user|start|finish|cpus' 'r|0|1|36000000' >past.tsv
	agave=(--accounts tree.tsv --algorithm agave --jobs past.tsv --user r)
	factors "${agave[@]}" --now 1 | same 'r|0.5000'
	factors "${agave[@]}" --now 604801 | same 'r|0.7071'
	factors "${agave[@]}" --now 1 --idle 2419200 | same 'r|0.9576'
	near "$(sw-share "${agave[@]}" --now 2419201 | columns usage) / 3600" 625
	# 2^-x = 0.9 at x = 0.152003, which is 2.717825 halvings from 1.
	near "$(sw-share "${agave[@]}" --now 1 --target 0.9 | columns recovery_s)" '2.717825 * 604800' 1e-5
}

@test "under Fair Tree a user recovers by overtaking, or never" {
	tsv 'account|user|usage' 'root|a|400' 'root|b|100' 'root|c|0' >tree.tsv
	ask() { sw-share --accounts tree.tsv --user a --half-life 1000 --target "$1" | columns recovery_s; }
	ask 0.3 | same 0
	ask 0.6 | same 2000 # ln 4 / -ln(1 - 0.000693) = 1999.7
	ask 0.9 | same ''
}

@test "usage decays as Slurm's did: from 1585 to 1479 in a minute" {
	tsv 'account|user|usage' 'root|a|1585.5' >tree.tsv
	sw-share --accounts tree.tsv --half-life 600 --idle 60 --user a | columns usage | cut -d . -f 1 | same 1479
}

@test "past jobs are billed by the weights and their QOS, up to now" {
	tsv 'account|user' 'x|' 'x|a' 'x|b' >tree.tsv
	tsv 'user|account|qos|start|finish|tres' 'a||urgent|0|10|cpu=2,mem=8G,gres/gpu:a100=1' \
		'b|||90||cpu=1' 'gone|x||0|5|cpu=1' 'b|||200|300|cpu=1' >past.tsv
	usage() {
		sw-share --accounts tree.tsv --jobs past.tsv --now 100 --half-life 0 \
			--qos "$ROOT/examples/slurm/qos.txt" --billing cpu=1,mem=0.5G,gres/gpu=10 "$@" | columns usage
	}
	usage | same 335 335 320 10
	echo PriorityFlags=MAX_TRES >conf
	usage --config conf | same 215 215 200 10
}

# One GPU has been held since 1970, and it is Wednesday, 14 May 2025, 06:00 UTC.
@test "usage counts from the last reset, which is at local midnight" {
	tsv 'account|user' 'root|a' >tree.tsv
	tsv 'user|account|start|gpus' 'a|root|0|1' >past.tsv
	hours() {
		printf '%s\n' PriorityWeightFairshare=1 "PriorityUsageResetPeriod=$2" >conf
		TZ=$1 sw-share --accounts tree.tsv --jobs past.tsv --now 1747202400 --half-life 0 \
			--config conf --user a | columns usage | awk '{ print $1 / 3600 }'
	}
	for period in NONE DAILY weekly MONTHLY QUARTERLY YEARLY; do hours UTC0 $period; done |
		same 485334 6 $((3 * 24 + 6)) $((13 * 24 + 6)) $((43 * 24 + 6)) $((133 * 24 + 6))
	hours EST5 DAILY | same 1
}

@test "a cycle, an unknown parent or a negative share is refused with its line" {
	tsv 'account|parent' 'a|b' 'b|a' >tree.tsv
	refuses 'tree.tsv:3: parent: a cycle' sw-share --accounts tree.tsv
	tsv 'account|parent' 'a|' 'b|z' >tree.tsv
	refuses "tree.tsv:3: parent: 'z' is unknown" sw-share --accounts tree.tsv
	printf '%s\n' 'Account|User|RawShares|RawUsage' 'root|||0' ' a||-1|0' >sshare
	refuses "sshare:3: shares: '-1'" sw-share --sshare sshare
	printf '%s\n' 'Account|User|RawShares|RawUsage' 'root|||0' '  a||1|0' >sshare
	refuses 'sshare:3: Account: its parent is unknown' sw-share --sshare sshare
	refuses 'expected the output of sshare' sw-share --sshare "$FAIR/tree/qos.txt"
	refuses "there is no user 'zed'" sw-share --sshare "$FAIR/tree/sshare.txt" --user zed
}

@test "sshare's output without -a gets a warning, and whole ones get none" {
	printf '%s\n' 'Account|User|RawShares|NormShares|RawUsage' 'root|||0.000000|500' \
		' eng||1|0.500000|500' '  eng|ana|1|0.005000|1' >sshare
	sw-share --sshare sshare 2>&1 >/dev/null | has "under 'root' add up to only 0.5, so rows are missing"
	for case in tree classic; do
		sw-share --sshare "$FAIR/$case/sshare.txt" 2>&1 >/dev/null | same
	done
}

# Slurm 24.11.5 printed this after a job of one second for carol, and one of five for alice.
@test "usage that sshare rounds down to 0 does not tie with none" {
	printf '%s\n' 'Account|User|RawShares|RawUsage|LevelFS' 'root|||5|' ' root|root|1|0|inf' ' bio||1|0|1.999992' \
		'  bio|carol|1|0|1.000000' ' ml||1|4|0.400000' '  ml|alice|1|4|0.333333' '  ml|bob|1|0|inf' \
		'  ml|planner|1|0|inf' >sshare
	sw-share --sshare sshare | columns user fairshare | grep '^[a-z]' | sort |
		same 'alice|0.2' 'bob|0.6' 'carol|0.8' 'planner|0.6' 'root|1'
}
