#!/bin/sh
# From a sacct dump to a comparison of that Slurm with this planner. See sw-compare(1).
# shellcheck disable=SC2016 # awk programs
set -eu
PATH=$(dirname "$0"):$PATH
export LC_ALL=C

usage='usage: sw-compare [--gpus M | --cluster FILE] [OPTION ...] DUMP DIR'

misuse() {
	printf 'sw-compare: %s\n%s\n' "$1" "$usage" >&2
	exit 2
}

help() {
	cat <<-END
		$usage
		Replay a sacct dump under Slurm and under this planner, and say who gains and who loses.

		  --gpus M              a cluster of so many GPUs; by default the most that were in use
		  --cluster FILE        or these nodes
		  --config FILE         slurm.conf, or what scontrol shows of it
		  --qos FILE            the output of sacctmgr -P show qos
		  --sshare FILE         the account tree, from sshare -a -l -m -P
		  --accounts FILE       or as a table
		  --restart S           seconds that a job loses at each start under this planner (60)
		  --round S             the length of its round (120)
		  --seed N              chooses the 25% of jobs that may be preempted (1)
		  --plot yes|no         whether to draw pictures (yes)
		  --help, --version

		See sw-compare(1).
	END
}

# table [-v NAME=VALUE ...] PROGRAM FILE ...: awk, with at[] for the header of the part-th file.
table() {
	program=$1
	shift
	awk -F '\t' -v OFS='\t' -v CONVFMT=%.15g -v OFMT=%.15g '
		function cell(name) { return name in at ? $at[name] : "" }
		FNR == 1 { part++; split("", at); for (i = 1; i <= NF; i++) at[$i] = i }
		'"$program" "$@"
}

# The most GPUs of each type that were in use at once. A job that was requeued counts only by its
# width, since the times of its runs are gone. Unless every job has a type, none counts.
infer_cluster() {
	table 'FNR > 1 {
		end = cell("submit") + cell("real_jct_s")
		start = cell("real_starts") == 1 ? end - substr(cell("profile"), 3) : -NR - 1
		print start, cell("gpus"), cell("types")
		print (start < -1 ? start + 0.5 : end), -cell("gpus"), cell("types")
	}' "$work/trace.tsv" | sort -k 1,1n -k 2,2n | awk -F '\t' -v OFS='\t' '
		function count(type) { if ((used[type] += $2) > most[type]) most[type] = used[type] }
		{ count(""); if ($3 == "") untyped = 1; else count($3) }
		END {
			for (type in most)
				for (n = 0; (type == "") == untyped && 4 * n < most[type]; n++) {
					left = most[type] - 4 * n
					print (type == "" ? "node" : type "-") n + 1, (left < 4 ? left : 4), type
				}
		}' | sort | { printf 'node\tgpus\ttype\n'; cat; }
}

# The tree without its usage, which is that at the end of the history.
bare_tree() {
	sw-share "$@" >"$work/tree"
	table '{ print cell("account"), cell("user"), cell("parent"), cell("partition"), cell("shares"),
		cell("priority") }' "$work/tree"
}

# simulate NAME OPTION ...: without wait_s, sw-report counts restarts as waiting too.
simulate() {
	name=$1
	shift
	if [ -n "$gpus" ]; then
		set -- "$@" --gpus "$gpus"
	else
		set -- "$@" --cluster "${cluster:-$work/sim-cluster.tsv}"
	fi
	[ -z "$sshare$accounts" ] || set -- "$@" --accounts "$work/sim-accounts.tsv"
	sw-sim --label "$name" "$@" "$work/trace.tsv" >"$work/run"
	table 'FNR > 1 || heading {
		print cell("run"), cell("job"), cell("user"), cell("account"), cell("submit"), cell("gpus"),
			cell("finish"), cell("alone_s"), cell("starts"), cell("cluster_gpus"), cell("round_s"),
			cell("restart_s")
	}' heading="$([ "$name" != slurm ] || echo 1)" "$work/run"
}

# What happened, as a run. A job that the simulated cluster cannot hold counts in no run.
real_run() {
	table 'part == 1 { jct[cell("job")] = cell("real_jct_s"); starts[cell("job")] = cell("real_starts") }
		part == 2 && FNR == 1 { print }
		part == 2 && cell("run") == "slurm" {
			if (cell("finish") != "") $at["finish"] = cell("submit") + jct[cell("job")]
			$at["run"] = "real"
			$at["starts"] = starts[cell("job")]
			$at["round_s"] = 1
			print
		}' "$work/trace.tsv" "$work/simulated"
}

# The median, over jobs, of how far the simulated Slurm's wait is from the real one.
job_error() {
	table 'cell("finish") == "" { next }
		cell("run") == "real" { real[cell("job")] = cell("finish") }
		cell("run") == "slurm" {
			error = cell("finish") - real[cell("job")]
			printf "%.0f\n", (error < 0 ? -error : error)
		}' "$work/runs.tsv" | sort -n | awk '{ error[NR] = $1 } END { print error[int((NR + 1) / 2)] }'
}

# Ours is judged against the simulated Slurm, so that the simulation's own errors count for neither.
by_user() {
	sw-report --by user "$work/runs.tsv" >"$work/report"
	table 'function beyond(a, b) { return a > 1.1 * b && a > b + margin }
		FNR == 1 { print "user", "run", "jobs", "gpu_hours", "median_wait_s", "p95_wait_s", "verdict" }
		FNR > 1 && cell("median_wait_s") != "" {
			user = cell("user"); median = cell("median_wait_s") + 0; p95 = cell("p95_wait_s") + 0
			if (cell("run") == "slurm") { medians[user] = median; p95s[user] = p95 }
			margin = round + restart
			verdict = "same"
			if (beyond(medians[user], median) || beyond(p95s[user], p95)) verdict = "gains"
			if (beyond(median, medians[user]) || beyond(p95, p95s[user])) verdict = "loses"
			if (!(user in rows)) order[++users] = user
			rows[user] = rows[user] user OFS cell("run") OFS cell("jobs") OFS cell("gpu_hours") OFS \
				median OFS p95 OFS (cell("run") ~ /^shockwave/ ? verdict : "") "\n"
		}
		END { for (u = 1; u <= users; u++) printf "%s", rows[order[u]] }' \
		round="$round_s" restart="$restart_s" "$work/report"
}

summary() {
	sw-report "$work/runs.tsv" >"$work/report"
	table 'function off(name) { return run == "slurm" ? sprintf("%.0f", cell(name) - real[name]) : "" }
		{ run = cell("run"); ours = run ~ /^shockwave/ }
		part == 1 {
			count[run, cell("verdict")]++
			if (cell("verdict") == "loses") who[run] = who[run] "," cell("user")
			next
		}
		FNR == 1 {
			print "run", "jobs", "restart_s", "median_wait_s", "p95_wait_s", "avg_wait_s", "restarts",
				"median_error_s", "p95_error_s", "job_error_s", "users_gain", "users_lose", "losers"
			next
		}
		run == "real" { for (name in at) real[name] = cell(name) }
		{
			print run, cell("jobs") - cell("unfinished"), (ours ? restart : ""),
				sprintf("%.0f\t%.0f\t%.0f", cell("median_wait_s"), cell("p95_wait_s"), cell("avg_wait_s")),
				cell("restarts"), off("median_wait_s"), off("p95_wait_s"), (run == "slurm" ? error : ""),
				(ours ? count[run, "gains"] + 0 : ""), (ours ? count[run, "loses"] + 0 : ""),
				substr(who[run], 2)
		}' restart="$restart_s" error="$1" "$work/users.tsv" "$work/report"
}

# The rows of as many users as a picture has room for.
heaviest_users() {
	table 'cell("run") == "real" { print cell("gpu_hours"), cell("user") }' "$work/users.tsv" |
		sort -k 1,1nr | awk 'NR <= 8' >"$work/heaviest"
	awk -F '\t' 'NR == FNR { shown[$2]; next } FNR == 1 || $1 in shown' \
		"$work/heaviest" "$work/users.tsv"
}

gpus='' cluster='' config='' qos='' sshare='' accounts='' restart=60 round=120 seed=1 plot=yes
dump='' dir=''
while [ $# -gt 0 ]; do
	case $1 in
	-h | --help) help && exit ;;
	--version) echo 'sw-compare (shockwave) @VERSION@' && exit ;;
	-?*)
		option=${1%%=*}
		if [ "$option" != "$1" ]; then value=${1#*=}; else value=${2:-} && shift $(($# > 1)); fi
		case $option in
		--gpus) gpus=$value ;;
		--cluster) cluster=$value ;;
		--config) config=$value ;;
		--qos) qos=$value ;;
		--sshare) sshare=$value ;;
		--accounts) accounts=$value ;;
		--restart) restart=$value ;;
		--round) round=$value ;;
		--seed) seed=$value ;;
		--plot) plot=$value ;;
		*) misuse "$option: no such option" ;;
		esac
		[ -n "$value" ] || misuse "$option needs a value"
		;;
	*)
		[ -z "$dir" ] || misuse "$1: one operand too many"
		if [ -z "$dump" ]; then dump=$1; else dir=$1; fi
		;;
	esac
	shift
done
[ -n "$dir" ] || misuse 'an operand is missing'
[ -z "$gpus" ] || [ -z "$cluster" ] || misuse 'give either --gpus or --cluster'
[ -z "$sshare" ] || [ -z "$accounts" ] || misuse 'give either --sshare or --accounts'
[ "$plot" = yes ] || [ "$plot" = no ] || misuse "--plot: '$plot' is not yes or no"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# A trial with one job checks the values before the long runs, and gives them in seconds.
printf 'job\tsubmit\tgpus\tprofile\tregimes\nj\t0\t1\t1:1\t1:1\n' |
	sw-sim --gpus "${gpus:-1}" --round "$round" --restart "$restart" --seed "$seed" \
		>"$work/run" 2>"$work/said" || misuse "$(sed -n '1s/^sw-sim: //p' "$work/said")"
round_s=$(table 'FNR == 2 { print cell("round_s") }' "$work/run")
restart_s=$(table 'FNR == 2 { print cell("restart_s") }' "$work/run")

sw-import --from sacct -- "$dump" >"$work/trace.tsv"
if [ "$(wc -l <"$work/trace.tsv")" -lt 2 ]; then
	echo "sw-compare: $dump: there are no jobs in it" >&2
	exit 1
fi
[ -n "$cluster$gpus" ] || infer_cluster >"$work/sim-cluster.tsv"
[ -z "$sshare" ] || bare_tree --sshare "$sshare" >"$work/sim-accounts.tsv"
[ -z "$accounts" ] || bare_tree --accounts "$accounts" >"$work/sim-accounts.tsv"
mkdir -p -- "$dir"

simulate slurm --policy slurm --round 1 --restart 0 ${config:+--config "$config"} \
	${qos:+--qos "$qos"} >"$work/simulated"
for percent in 0 25 100; do
	simulate "shockwave-$percent%" --round "$round" --restart "$restart" --seed "$seed" \
		--preemptible-share "${percent}e-2" >>"$work/simulated"
done
{ real_run; tail -n +2 "$work/simulated"; } >"$work/runs.tsv"
by_user >"$work/users.tsv"
error_s=$(job_error)
if [ -z "$error_s" ]; then
	echo "sw-compare: no job fits the cluster; do its types have the dump's names?" >&2
	exit 1
fi
summary "$error_s" >"$work/summary.tsv"

cp -- "$work"/*.tsv "$dir"
cat "$work/summary.tsv"
if [ "$plot" = yes ]; then
	title="Your Slurm against this planner, at $restart_s s a restart"
	sw-plot compare --output "$dir/compare.png" --title "$title" \
		--columns median_wait_s,p95_wait_s,avg_wait_s,users_lose "$work/summary.tsv"
	heaviest_users | sw-plot compare --output "$dir/users.png" --title "$title" \
		--columns median_wait_s,p95_wait_s
fi
