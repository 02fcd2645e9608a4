# shellcheck shell=bash disable=SC2016 # awk's own fields
# Finds out by experiment which columns a stage reads.

STAGES=(predict estimate budget solve place lease)
SNAPSHOTS=(alone timed parts evict kept singles owners paper drain skew fleet closing roomy wide broken started)
ROWS=('NR % 2' 1 '$c["gpus"] == 2' '$c["group"] != ""' '$c["scaling"] != ""' '$c["group"] == ""'
	'$c["preemptible"] == "yes"')

# mixed NAME JOBS RUNNING SHAPED WIDEST RESERVATION: a snapshot at 100,000 s in which every kind of job has some rows.
mixed() {
	mkdir "$1"
	tsv 'key|value' 'now|100000' 'window|8' 'round|600' 'wait-target|6000' >"$1/settings.tsv"
	tsv 'account|shares' 'x|3' 'y|1' >"$1/accounts.tsv"
	tsv 'account|user|credit_s' 'x||-900' 'y||900' >"$1/usage.tsv"
	tsv 'reservation|place|start|end|users|accounts' "$6" >"$1/reservations.tsv"
	awk -v dir="$1" -v jobs="$2" -v running="$3" -v shaped="$4" -v widest="$5" '
	function some(n, k, value) { return i % n == k ? value : "" }
	function shape(n, k, value) { return shaped ? some(n, k, value) : "" }
	BEGIN {
		OFS = "\t"
		C = dir "/cluster.tsv"; J = dir "/jobs.tsv"; L = dir "/leases.tsv"; E = dir "/epochs.tsv"
		print "node\tgpus\track\tzone\ttype\tspeed\tcpus\tmem_gib\tfeatures\tstate" >C
		for (i = 1; i <= 8; i++)
			print "n" i, 4, "r" i % 3, "z" i % 2, i < 7 ? "fast" : "slow", i < 7 ? 1 : 0.5, 16, 64,
			    some(2, 0, "ssd"), i == 8 ? "down" : "up" >C
		print "job\tstate\tplace\tsince\tstarts" >L
		print "job\tepoch\tbatch\tseconds\tgpus\ttype" >E
		print "job\tsubmit\tgpus\tuser\taccount\tmodel\tname\tpreemptible\tlimit_s\tfinish\toutcome\trun_s\tepochs\tmode\tprofile\tscaling\tspeeds\tafter\tgroup\tspread\tsame_rack\tcpus\tmax_nodes" >J
		for (i = 0; i < jobs + 12; i++) {
			ended = i >= jobs
			runs = i < running
			gpus = runs ? 1 + i % 2 : i % 11 == 5 ? widest : 2 ^ (i * 7 % 11 % 3)
			trains = i % 3 == 0
			print "j" i, (runs || ended ? 60000 : 88000) + i * 7919 % 11000, gpus, i % 8 == 5 ? "" : "u" i % 5, i % 7 < 4 ? "x" : "y",
			    some(3, 0, "m"), i % 2 ? "eval" : "tune", i % 5 < 3 ? "yes" : "no", some(4, 1, 50000 + 900 * i),
			    ended ? 80000 + i : "", ended ? "done" : "", ended && i % 2 ? 300 + i * 997 % 9000 : "",
			    trains ? 20 + i * 13 % 50 : "", some(6, 0, "gns"), some(3, 0, "8:100,16:60,32:30"),
			    gpus < 4 ? some(6, 0, "1,2,4") : "", some(9, 3, "fast,slow"), some(13, 12, "j" jobs),
			    shape(5, 2, "g") shape(5, 4, "h"), shape(5, 2, "rack"), shape(5, 4, "yes"),
			    shape(4, 3, 5 * gpus), shape(7, 1, 1) >J
			if (runs)
				print "j" i, "running", i == 4 ? "n8:0" : "n" 1 + int(i / 2) % 5 ":" (i % 2 ? "1,n" 1 + int(i / 2) % 5 ":2" : 3 * int(i / 10)),
				    i % 4 == 2 ? 99990 : 99000 - 700 * i, 1 >L
			for (k = 1; trains && (runs || ended) && k <= 5; k++)
				print "j" i, k, k < 4 ? 8 : 16, (k < 4 ? 90 : 50) + i + 40 * (k == 5), gpus, k == 5 ? "slow" : "fast" >E
		}
	}'
}

# tiny NAME NODES RUNNING HEADER JOB ...: NODES and RUNNING are lists of NODE=GPUS and JOB=PLACE.
tiny() {
	local item

	mkdir "$1"
	tsv 'key|value' 'now|100000' 'window|8' 'round|600' >"$1/settings.tsv"
	for item in node=gpus $2; do tsv "${item/=/|}"; done >"$1/cluster.tsv"
	{ tsv 'job|place|state|since'; for item in $3; do tsv "${item/=/|}|running|90000"; done; } >"$1/leases.tsv"
	{ tsv "job|$4|submit"; for item in "${@:5}"; do tsv "$item|$((${#item} + 80000))"; done; } >"$1/jobs.tsv"
}

snapshots() {
	local snapshot n

	mixed fleet 40 11 1 4 'course|n6|0|190000|u1|y'
	mixed closing 24 6 0 4 'course|n1,n2,n3,n4,n5,n6,n7|103000|190000|u1|y'
	mixed roomy 16 6 1 8 'repair|n3,n6|104000|105000||'
	mixed wide 30 11 1 16 'repair|n8|0|1||'
	tiny owners n=1 '' 'gpus|account|outcome|run_s' 'a|1|x||' 'b|1|y||' 'f|1|x|done|90000' 'g|1|y|done|9'
	tiny singles 'n1=1 n2=1 n3=1 n4=1' '' 'gpus|scaling|batch' 'a|2||' 'b|1|8/1:1,8/2:2,16/1:1|8'
	tiny alone n=4 '' 'gpus|limit_s|scaling|epochs|profile' 'a|2|600|||' 'b|8|600|2,8||' 'c|1|||1|1:60'
	tsv 'reservation|place|start' 'repair|n|104000' >alone/reservations.tsv
	tsv 'node|gpus|speed' 'n|4|0.1' >alone/cluster.tsv
	tiny timed 'n=1 o=1 m=2' '' 'gpus|limit_s|epochs|profile' 'a|1|12000||' 'b|1|12000|1|1:60'
	tsv 'reservation|place|start' 'repair|n,o|104000' >timed/reservations.tsv
	tiny paper n=1 'a=n:0' 'gpus|limit_s' 'a|1|19000' 'b|1|8000'
	tsv 'objective|paper' >>paper/settings.tsv
	tiny drain n=4 a=n:0 'gpus|limit_s|preemptible' 'a|1|90000|no' 'b|4|600|no' 'c|1|900000|no'
	tiny skew 'n1=4 n2=1' '' 'gpus|group|spread' {a,b,c,d}'|1|g|node'
	tiny evict 'n1=2 n2=2' 'a=n1:0 b=n2:0' 'gpus|limit_s|max_nodes' 'a|1|90000|' 'b|1|90000|' 'c|2|600|1'
	tsv 'repack|no' >>evict/settings.tsv
	tiny kept 'n1=2 n2=3' 'a=n1:0 b=n2:0,n2:1' 'gpus|limit_s|max_nodes|preemptible' 'a|1|12000||no' \
		'b|2|90000||no' 'c|2|600|1|no' 'd|1|9000||no'
	tiny broken n=1 '' 'gpus|after|finish|outcome' 'j0|1||90000|failed' 'b|1|j0||'
	tiny started n=1 '' 'gpus|epochs|profile' 'a|1|1|1:10300'
	tsv 'job|place|state|since|starts' 'a|n:0|running|90000|1' >started/leases.tsv
	tiny parts n=1 '' 'gpus|limit_s|gpu_mem_gib|account' 'a|1|9000|8|x' 'bb|1|5000|8|y' 'ccc|1|4000||y'
	tsv 'node|gpus|gpu_mem_gib' 'n|1|16' >parts/cluster.tsv
	cp fleet/accounts.tsv parts
	for snapshot in "${SNAPSHOTS[@]}"; do
		cp "$snapshot/jobs.tsv" "$snapshot.0"
		for n in 0 1 2 3 4 5; do stage $n "$snapshot" "$snapshot.$n" >"$snapshot.$((n + 1))"; done
	done
}

# stage NUMBER SNAPSHOT TABLE
stage() {
	if [ "$1" = 0 ]; then
		sw-predict --snapshot "$2" --jobs "$3"
	else
		"sw-${STAGES[$1]}" --snapshot "$2" "$3"
	fi
}

# Other values for a column than the snapshots have.
values() {
	case $1 in
	preemptible | held | same_rack | exclusive | firm | lease_lost) echo yes no ;;
	gpus | pod_gpus | min_nodes | max_nodes | width | max_skew | max_regimes) echo 2 1 4 ;;
	r0) echo 0 1 ;;
	rank | priority_class | booked_round | hold_rounds) echo 1 700 - ;;
	rho | overdue | weight | bid | keep_bid | speed) echo 9 0.001 1e9 ;;
	gpu_share) echo 0.01 1 ;;
	cpus | mem_gib | gpu_mem_gib | batch | epochs) echo 16 60 900 ;;
	submit | finish | now) echo 99999 190001 70000 ;;
	*_s) echo 900000 1 9000 ;;
	user) echo u1 u9 ;;
	account) echo y x ;;
	outcome) echo failed ;;
	mode) echo static accordion ;;
	profile | declared) echo 8:3 ;;
	scaling) echo 1,2,4 - ;;
	width_speeds) echo 1:1,2:9,4:90 8:1 1:1,2:1 ;;
	speeds | type_speeds) echo fast:0.1,slow:9 slow:1 ;;
	types | pool) echo slow fast ;;
	features) echo ssd ;;
	spread) echo node zone ;;
	spread_rule) echo soft hard ;;
	after | may_fail) echo j0 ;;
	quotas) echo q:jobs=1 q:gpus=2 ;;
	basis) echo limit log ;;
	status) echo held finished ;;
	place) echo - ;;
	group) echo g other ;;
	*) echo other ;;
	esac
}

# with COLUMN VALUE TABLE WHICH: sets it in the rows that WHICH, an awk condition, picks.
with() {
	awk -F '\t' -v OFS='\t' -v name="$1" -v value="${2#-}" '
		NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; if (!(name in c)) $(c[name] = NF + 1) = name; print; next }
		{ $c[name] = '"$4"' ? value : $c[name] } 1' "$3"
}

# restored COLUMN TABLE: standard input, with that column as it is in the table.
restored() {
	awk -F '\t' -v OFS='\t' -v name="$1" '
		FNR == 1 { at = 0; for (i = 1; i <= NF; i++) if ($i == name) at = i }
		NR == FNR { old[$1] = at ? $at : ""; next }
		FNR > 1 { $at = old[$1] } 1' "$2" -
}

# plan_of NUMBER TABLE: what the solver's, the placer's or the last table decides.
plan_of() {
	case $1 in
	3) with width - "$2" 0 | columns job rank pool width r0 r1 r2 r3 r4 r5 r6 r7 ;;
	4) with speed - "$2" 0 | columns job place speed ;;
	5) cat "$2" ;;
	esac | sort
}

# changes_plan NUMBER SNAPSHOT COLUMN: whether `input` gives another plan, if only that stage sees
# its change to the column. A table that is refused gives none.
changes_plan() {
	local n=$1

	stage "$n" "$2" input >output 2>/dev/null || return
	if [ "$n" -lt 3 ]; then
		if [ "$3" = weight ]; then cat; else restored "$3" "$2.$n"; fi <output >table
		while [ $((++n)) -le 3 ]; do
			stage $n "$2" table >output 2>/dev/null || return
			cp output table
		done
		n=3
	fi
	[ "$(plan_of "$n" output)" != "$(plan_of "$n" "$2.$((n + 1))")" ]
}

# shows NUMBER COLUMN SNAPSHOT VALUE ROWS: whether that change changes the plan. It prints its words.
shows() {
	with "$2" "$4" "$3.$1" "${ROWS[$5]}" >input
	changes_plan "$1" "$3" "$2" && echo "$*"
}

# reads NUMBER COLUMN: whether some change to the column changes some plan. columns.txt has what
# this printed before, only to save the search.
reads() {
	local rows value snapshot known

	read -ra known < <(grep "^$1 $2 " "$ROOT/t/columns.txt") && shows "${known[@]}" && return
	for rows in "${!ROWS[@]}"; do
		for value in $(values "$2"); do
			for snapshot in "${SNAPSHOTS[@]}"; do
				! shows "$1" "$2" "$snapshot" "$value" "$rows" || return 0
			done
		done
	done
	return 1
}

# only NAMES TABLE: those of these columns that it has, in that order.
only() {
	awk -F '\t' -v names="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; n = split(names, name, " ") }
		{
			for (k = 1; k <= n; k++)
				if (name[k] in c && seen[name[k]] != NR) {
					printf "%s%s", (k > 1 ? "\t" : ""), $c[name[k]]
					seen[name[k]] = NR
				}
			print ""
		}' "$2"
}
