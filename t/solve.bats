#!/usr/bin/env bats
# sw-solve. t/unit has the property tests.

load helper

# solve GPUS [OPTION ...]: plans jobs.tsv and leases.tsv, if there is one, with four rounds of 100 s.
solve() {
	tsv 'node|gpus' "n|$1" >cluster.tsv
	shift
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	sw-estimate --cluster cluster.tsv --now 0 jobs.tsv |
		sw-solve --cluster cluster.tsv --leases leases.tsv --round 100 --window 4 --restart 0 \
			--stats stats.tsv "$@"
}

rows() {
	columns job r0 r1 r2 r3 | sed 's/|/ /; s/|//g'
}

jobs_of() {
	tsv 'job|gpus|remaining_s|attained_s|weight|preemptible' "$@" | sed '1s/^/submit\t/; 1!s/^/0\t/' >jobs.tsv
}

@test "short jobs go first, each in one run" {
	jobs_of 'a|1|200|0||' 'b|1|100|0||' 'c|1|100|0|0.5|'
	solve 1 --guard no | rows | same 'a 0110' 'b 1000' 'c 0001'
}

@test "weight is the budget" {
	jobs_of 'a|1|1000|0|1|' 'b|1|1000|0|10|'
	solve 1 | rows | same 'a 0000' 'b 1111'
	jobs_of 'a|1|1000|1000|1|' 'b|1|1000|1000|10|'
	solve 1 --objective paper --lambda 0 | rows | same 'a 0000' 'b 1111'
}

@test "the paper's objective has the value of its formula" {
	# Neither is late, so both budgets are 1.
	jobs_of 'a|1|800|800||' 'b|1|800|200||'
	solve 1 --objective paper --lambda 0.0001 --gap 0 | rows | tr -d 0 | same 'a 1' 'b 111'
	# a comes to 9/16 and b to 1/2, both between two and three fifths. a has 700 s left.
	near "$(columns objective <stats.tsv)" '(2 * log(0.4) + (13 / 16 + 1 / 2) * log(1.5)) / 8 - 0.07'
	columns gap opening stopped <stats.tsv | same '0|market|gap'
}

@test "a large lambda serves the job that sets the makespan" {
	jobs_of 'long|1|5000|5000||' 'p|1|400|0||' 'q|1|400|0||'
	solve 2 --objective paper --lambda 0 | rows | grep long | same 'long 0000'
	solve 2 --objective paper --lambda 1 | rows | grep long | same 'long 1111'
}

@test "a start costs its restart, and a running job pays none" {
	jobs_of 'a|1|200|0||' 'b|1|200|0||'
	tsv 'job|state|place' 'a|running|n:0' >leases.tsv
	solve 2 --restart 10 | rows | same 'a 1100' 'b 1110'
}

@test "a running job that may not be preempted, or has not had its minimum lease, stays" {
	tsv 'job|state|place|since' 'a|running|n:0|0' >leases.tsv
	jobs_of 'a|1|300|0||no' 'b|1|10|0|1000|'
	solve 1 | rows | same 'a 1110' 'b 0001'
	jobs_of 'a|1|300|0||yes' 'b|1|10|0|1000|'
	solve 1 --guard no --min-lease 150 | rows | same 'a 1101' 'b 0010'
	solve 1 --guard no | rows | same 'a 0111' 'b 1000'
}

@test "a job that may not be preempted starts only where it delays no more urgent gang" {
	tsv 'job|state|place' 'old|running|n:0' >leases.tsv
	jobs_of 'old|1|200|0||no' 'gang|2|100|0|1e9|no' 'long|1|300|0||no'
	for objective in shockwave paper; do
		solve 2 --objective $objective >plan
		rows <plan | same 'gang 0010' 'long 0001' 'old 1100'
		columns reason <plan | grep . |
			same 'not yet: it may not be preempted, and would delay gang, which needs 2 GPUs'
	done
	jobs_of 'old|1|200|0||no' 'gang|2|100|0|1|no' 'short|1|200|0||no'
	solve 2 --guard no | rows | same 'gang 0010' 'old 1100' 'short 1100'
	jobs_of 'old|1|200|0||no' 'gang|2|100|0|1e9|no' 'long|1|300|0||yes'
	solve 2 | rows | same 'gang 0010' 'long 1101' 'old 1100'
}

@test "a guessed length is not trusted to fit before a declared job's reservation" {
	tsv 'job|state|place' 'old|running|n:0' >leases.tsv
	tsv 'job|submit|gpus|attained_s|remaining_s|weight|preemptible|basis' 'old|0|1|0|200||no|limit' \
		'gang|0|2|0|100|1e9|yes|profile' 'guess|0|1|0|100||no|user' >jobs.tsv
	solve 2 | rows | same 'gang 0010' 'guess 0001' 'old 1100'
}

@test "GLPK closes the gap that gangs leave, and each limit on it is reported" {
	jobs_of 'a|3|400|100||' 'b|3|400|200||' 'c|2|400|300||' 'd|3|300|50||'
	solve 4 --objective paper --solver price >/dev/null
	columns solver stopped <stats.tsv | same 'price|price'
	priced=$(columns objective <stats.tsv)
	solve 4 --objective paper --gap 0 >/dev/null
	columns gap solver stopped <stats.tsv | same '0|glpk|gap'
	best=$(columns objective <stats.tsv)
	for limit in effort time-limit; do
		solve 4 --objective paper --$limit 0 | rows | wc -l | same 4
		columns stopped <stats.tsv | same ${limit%-*}
		holds "$(columns objective <stats.tsv) >= $priced && $(columns bound <stats.tsv) >= $best"
	done
}

@test "glpsol and cbc find the same optimum in the LP file, whatever the jobs are called" {
	jobs_of 'End|3|400|100||' 'a - b <= 1|3|400|200||' '\ x|2|900|300||no' 'é[1]|1|300|50||' 'e|1|700|0|3|'
	for options in '' '--objective paper' '--objective paper --lambda 5'; do
		for preemptible in no yes; do
			sed -i "/x/s/[a-z]*\$/$preemptible/" jobs.tsv
			# shellcheck disable=SC2086 # several words
			solve 4 $options --gap 0 --lp plan.lp >/dev/null
			ours=$(columns objective <stats.tsv)
			glpsol --lp plan.lp --write glpk.sol >/dev/null
			near "$(awk '$1 == "s" && $5 == "o" { print $6 }' glpk.sol)" "$ours"
			cbc plan.lp -increment 1e-10 -solve -solution cbc.sol >/dev/null
			near "$(awk '$1 == "Optimal" { print $NF }' cbc.sol)" "$ours" 1e-5
		done
	done
}

@test "no jobs is an empty plan, with an LP file that can be solved" {
	jobs_of
	solve 4 --solver glpk --lp plan.lp | rows | same
	columns objective bound gap <stats.tsv | same '0|0|0'
	glpsol --lp plan.lp | has 'INTEGER OPTIMAL'
}

@test "solving again with a shorter window drops the old rounds" {
	jobs_of 'a|1|200|0||'
	solve 1 >first.tsv
	sw-solve --cluster cluster.tsv --window 2 first.tsv | sed -n 1,1p | tr '\t' '\n' | grep '^r[0-9]' | same r0 r1
}

@test "budgets from 1e-30 to 1e30 still give a plan in their order" {
	jobs_of 'a|1|100|0|1e-30|' 'b|1|100|0|1e30|' 'c|1|100|0|1|' 'd|1|100|0|0|'
	solve 1 --solver glpk --gap 0 | rows | same 'a 0010' 'b 1000' 'c 0100' 'd 0001'
}

@test "the guard favours a long training job, and not one that only has a long time limit" {
	tsv 'node|gpus' 'n|20' >cluster.tsv
	for row in '1|100|32:10' '31|1000||'; do
		{
			tsv 'job|submit|gpus|limit_s|epochs|profile'
			seq 30 | sed 's/.*/j&\t0\t1\t400\t\t/'
			if [ "${row%%|*}" = 1 ]; then tsv "long|0|1||${row#*|}"; else tsv "long|0|1|${row#*|}"; fi
		} >jobs.tsv
		sw-plan --keep out . >/dev/null
		columns job rank <out/solve.tsv | grep ^long | same "long|${row%%|*}"
	done
}

@test "gangs that cannot share a round are proven optimal over the whole window" {
	for case in '4 2 4' '4 1 4' '4 1 1 4' '8 3 3 6' '8 5 5 2' '4 2 2 3'; do
		read -r gpus widths <<<"$case"
		tsv 'node|gpus' "n|$gpus" >cluster.tsv
		{ tsv 'job|submit|gpus'; tr ' ' '\n' <<<"$widths" | awk -v OFS='\t' '{ print "j" NR, 0, $1 }'; } >jobs.tsv
		sw-plan --stats stats.tsv . >/dev/null
		columns stopped <stats.tsv | same gap
	done
}

@test "the LP file names its jobs, and another solver's plan can be carried out" {
	tsv 'node|gpus|type|speed' 'f|2|a 100|2' 's|4|old|1' >cluster.tsv
	tsv 'job|state|place' 'pinned|running|s:0' 'slow|running|s:1' >leases.tsv
	tsv 'job|submit|gpus|epochs|profile|preemptible' 'pinned|0|1|9|1:100|no' 'slow|0|1|90|1:100|' \
		'\ End|0|2|3|1:100|' 'once|0|1|5|1:100|no' 'wide|0|3|7|1:100|' >jobs.tsv
	sw-plan --now 500 --window 4 --gap 0 --keep out --lp plan.lp . >/dev/null
	has -Fx '\ job 1 is \ End' plan.lp
	# Start from a table in which no job that the solver is free to choose runs.
	awk -F '\t' -v OFS='\t' 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i }
		NR > 1 && $1 != "pinned" { $c["r0"] = 0; $c["pool"] = "old" } 1' out/solve.tsv >blank.tsv
	glpsol --lp plan.lp --output glpk.sol >/dev/null
	cbc plan.lp -increment 1e-10 -solve -solution cbc.sol >/dev/null
	for solution in glpk.sol cbc.sol; do
		"$ROOT/examples/apply-solution.sh" plan.lp $solution blank.tsv |
			sw-place --cluster cluster.tsv --leases leases.tsv | sw-lease --leases leases.tsv | diff out/lease.tsv -
	done
	echo 'Infeasible - objective value 0' >none.sol
	refuses 'none.sol: the solver found no plan' "$ROOT/examples/apply-solution.sh" plan.lp none.sol blank.tsv
}
