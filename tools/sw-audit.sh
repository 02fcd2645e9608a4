#!/bin/sh
# Holds sw-share and sw-prio against what a running Slurm reports. See sw-audit(1).
# shellcheck disable=SC2016 # awk programs
set -eu
PATH=$(dirname "$0"):$PATH
export LC_ALL=C

usage='usage: sw-audit [--keep DIR | DIR]'

misuse() {
	printf 'sw-audit: %s\n%s\n' "$1" "$usage" >&2
	exit 2
}

die() {
	printf 'sw-audit: %s\n' "$1" >&2
	exit 1
}

# save FILE COMMAND ...: adds the command's output to a file of the capture.
save() {
	file=$1
	shift
	"$@" >>"$dir/$file" || die "$1 failed"
}

# Slurm may work everything out anew between two commands, so it is asked until sshare holds still.
capture() {
	for name in $(env | sed -n -E 's/^((SQUEUE|SPRIO|SCONTROL)_[A-Z_]*)=.*/\1/p'); do
		unset "$name"
	done
	export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0
	command -v scontrol >/dev/null || die "scontrol is not on the PATH: run this where Slurm is"
	mkdir -p "$dir"
	rm -f "$dir/config.txt" "$dir/assoc.txt" "$dir/qos.txt"
	save config.txt scontrol show config
	save config.txt scontrol -a -o show partition
	save config.txt scontrol -a -o show node
	save assoc.txt sacctmgr -P show assoc format=Account,User,Partition,Priority \
		"cluster=$(setting ClusterName)"
	save qos.txt sacctmgr -P show qos format=Name,Priority,UsageFactor
	fields='JobID:|,JobArrayID:|,UserName:|,Account:|,Partition:|,QOS:|,State:|,Reason:|'
	fields=$fields',PriorityLong:|,Nice:|,SubmitTime:|,EligibleTime:|,AccrueTime:|,StartTime:|'
	fields=$fields',TimeLimit:|,NumNodes:|,NumCPUs:|,tres-alloc:|,tres-per-node:|,NodeList:'
	for _ in 1 2 3; do
		rm -f "$dir/sshare.txt" "$dir/squeue.txt" "$dir/sprio.txt"
		save sshare.txt sshare -a -l -m -P
		save squeue.txt squeue -a -r -O "$fields"
		save sprio.txt sprio -o '%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T'
		date +%s >"$dir/now.txt"
		if sshare -a -l -m -P | cmp -s - "$dir/sshare.txt"; then
			break
		fi
	done
}

setting() {
	awk -v key="$1" '$1 == key && $2 == "=" { print $3 }' "$dir/config.txt"
}

# For awk: cell(NAME) in files whose header is their first line, with '|' or tabs between cells.
cells='
	FNR == 1 { part++; split("", at) }
	{ n = split($0, field, /[|\t]/) }
	FNR == 1 { for (; n > 0; n--) at[field[n]] = n; next }
	function cell(name,  text) {
		text = name in at ? field[at[name]] : ""
		gsub(/^ +| +$/, "", text)
		return text
	}
	BEGIN { OFS = "\t" }'

fair_shares() {
	sw-share --config "$dir/config.txt" --sshare "$dir/sshare.txt" --follow-ties \
		>"$scratch/share"
	awk "$cells"'
		part == 1 { ours[cell("account"), cell("user"), cell("partition")] = cell("fairshare") }
		part == 2 && cell("FairShare") != "" {
			value = ours[cell("Account"), cell("User"), cell("Partition")]
			print "fairshare", "", cell("Account"), cell("User"), cell("Partition"),
				cell("FairShare"), sprintf("%.6f", value),
				((value - cell("FairShare"))^2 <= 1e-12 ? "yes" : "no"), ""
		}' "$scratch/share" "$dir/sshare.txt"
}

# priorities TIME: sprio's rows beside ours. sprio knows a task of an array by its raw id.
priorities() {
	sw-prio --config "$dir/config.txt" --now "$1" --sshare "$dir/sshare.txt" \
		--assoc "$dir/assoc.txt" --qos "$dir/qos.txt" --squeue "$dir/squeue.txt" \
		--sprio "$dir/sprio.txt" --follow-ties >"$scratch/prio"
	awk "$cells"'
		BEGIN { terms = split("age assoc fairshare size partition qos", term, " ") }
		part == 1 { id[field[2]] = field[1] }
		part == 2 && cell("nodelist") == "" {
			key = (cell("job") in id ? id[cell("job")] : cell("job")) SUBSEP cell("partition")
			ours[key] = cell("priority")
			account[key] = cell("account")
			for (t = 1; t <= terms; t++) value[key, t] = cell("prio_" term[t])
		}
		part == 3 && (key = cell("JOBID") SUBSEP cell("PARTITION")) in ours {
			which = ""
			for (t = 1; t <= terms; t++)
				if (value[key, t] + 0 != field[at["AGE"] + t - 1] + 0)
					which = which (which == "" ? "" : ",") term[t]
			agrees = ours[key] + 0 == cell("PRIORITY") + 0
			print "priority", cell("JOBID"), account[key], cell("USER"), cell("PARTITION"),
				cell("PRIORITY"), ours[key], agrees ? "yes" : "no", agrees ? "" : which
		}' "$dir/squeue.txt" "$scratch/prio" "$dir/sprio.txt"
}

# Slurm does not tell when it last worked priorities out, only that it was within a period. They
# rise with that moment, so it is the first at which no more of ours are too low than too high.
find_moment() {
	read -r late <"$dir/now.txt"
	case $late in '' | *[!0-9]*) die "$dir/now.txt: not a Unix time" ;; esac
	period=$(setting PriorityCalcPeriod |
		awk -F '[-:]' '{ s = (NF > 3) * $1 * 86400 + $(NF - 2) * 3600 + $(NF - 1) * 60 + $NF }
			END { print s + 60 }')
	early=$((late - period))
	while [ $((late - early)) -gt 1 ]; do
		middle=$(((early + late) / 2))
		priorities "$middle" >"$scratch/try"
		if awk -F '\t' '$9 == "" || $9 == "age" { high += ($7 > $6) - ($7 < $6) }
			END { exit high < 0 }' "$scratch/try"; then
			late=$middle
		else
			early=$middle
		fi
	done
}

keep='' dir=''
while [ $# -gt 0 ]; do
	case $1 in
	-h | --help)
		cat <<-END
			$usage
			Check our fair shares and priorities against this cluster's sshare and sprio.

			  --keep DIR            save what Slurm said, to try changes on
			  --help, --version

			See sw-audit(1).
		END
		exit
		;;
	--version) echo 'sw-audit (shockwave) @VERSION@' && exit ;;
	--keep=?*) keep=${1#*=} ;;
	--keep) keep=${2:-} && { [ -n "$keep" ] || misuse '--keep needs a value'; } && shift ;;
	-*) misuse "$1: no such option" ;;
	*) [ -z "$dir" ] || misuse "$1: one operand too many" && dir=$1 ;;
	esac
	shift
done
[ -z "$keep" ] || [ -z "$dir" ] || misuse 'give either --keep or a folder to read'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
live=${dir:+no}
dir=${dir:-${keep:-$scratch}}
case $dir in /*) ;; *) dir=./$dir ;; esac # awk takes a=b for an assignment
[ "$live" = no ] || capture
for name in config assoc qos sshare squeue sprio now; do
	[ -r "$dir/$name.txt" ] || die "$dir/$name.txt: cannot be read; --keep writes it"
done

fair_shares >"$scratch/rows"
find_moment
priorities "$late" >>"$scratch/rows"
echo "# priorities as of $late"
printf 'kind\tjob\taccount\tuser\tpartition\tslurm\tours\tagrees\tterms\n'
cat "$scratch/rows"
verdict=$(awk -F '\t' '$8 == "no" { n++ } END { if (n) print n " of " NR " values differ" }' \
	"$scratch/rows")
[ -z "$verdict" ] || die "$verdict"
