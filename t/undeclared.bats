#!/usr/bin/env bats
# Jobs that declare nothing: their forecasts. The numbers are worked out by hand from sw-predict(1).

load helper

# guess [OPTION ...]: the forecasts of the unfinished jobs of jobs.tsv at 10,000 s.
guess() {
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	tsv 'job|epoch|batch|seconds' | sw-predict --jobs jobs.tsv --leases leases.tsv --now 10000 "$@" |
		columns job basis remaining_s | grep -v '|finished|'
}

@test "width, user, name and burst each refine the estimate before" {
	# (600 + 2 x 1800) / 3 = 1400, then 1133.33, 955.56, and (600 + 955.56) / 2.
	tsv 'job|submit|gpus|user|name|finish|run_s' 'old|0|4|ana|try-1|700|600' 'burst|1|4|ana|try-22||' \
		'name|900|4|ana|try-3||' 'user|901|4|ana|other||' 'width|902|7|ben|try-1||' 'wider|903|8|ana|try-1||' >jobs.tsv
	guess | same 'burst|burst|777.778' 'name|name|955.556' 'user|user|1133.333' 'width|width|1400' \
		'wider|attained|1800'
	guess --learn no | cut -d '|' -f 2- | uniq | same 'attained|1800'
}

@test "an account stands in for the user, and a model, with its digits, for the name" {
	tsv 'job|submit|gpus|account|model|finish|run_s' 'old|0|1|lab|net18|700|600' 'a|900|1|lab|net18||' \
		'b|901|1|lab|net50||' 'c|902|1|shop|net18||' >jobs.tsv
	guess | same 'a|name|955.556' 'b|user|1133.333' 'c|width|1400'
}

@test "failed and cancelled jobs teach too, unless they never ran or were cancelled at once" {
	tsv 'job|submit|gpus|finish|run_s|outcome' 'f|0|1|700|100|failed' 'c|0|1|700|300|cancelled' \
		'never|0|1|700||cancelled' 'oops|0|1|700|59|cancelled' 'new|900|1|||' >jobs.tsv
	guess | same 'new|width|1000'
}

@test "run times count in proportion to the time limit, and jobs with another limit teach nothing" {
	# (0.2 + 2 x 0.5) / 3 = 0.4 of the limit, and (0.2 + 2 x 0.4) / 3 for the same user and limit.
	tsv 'job|submit|gpus|user|limit_s|finish|run_s' 'old|0|1|ana|4500|950|900' 'same|900|1|ana|4500||' \
		'near|901|1|ana|8000||' 'far|902|1|ana|259200||' 'none|903|1|ana|||' >jobs.tsv
	guess | same 'same|user|1500' 'near|width|3200' 'far|limit|259200' 'none|attained|1800'
}

@test "a job that has started runs as long again, within its limit or else its overrun" {
	tsv 'job|submit|gpus|limit_s|finish|run_s|preemptible' 'old|0|1|4500|950|900|no' 'a|900|1|4500|||no' \
		'b|901|1|4500|||no' 'c|902|1|4500|||no' 'd|903|1|4500|||no' 'e|904|1|4500|||yes' >jobs.tsv
	tsv 'job|state|place|served_s' 'a|suspended||300' 'b|suspended||1000' 'c|suspended||4000' \
		'd|suspended||6000' 'e|suspended||500' >leases.tsv
	guess | same 'a|width|1500' 'b|width|1000' 'c|width|500' 'd|attained|1500' 'e|width|1300'
}

@test "what a burst's running jobs have run counts for those that wait" {
	tsv 'job|submit|gpus|user' 'runs|0|1|ana' 'waits|1|1|ana' 'later|600|1|ana' >jobs.tsv
	tsv 'job|state|place|since' 'runs|running|n:0|1000' >leases.tsv
	guess | same 'runs|attained|9000' 'waits|burst|10800' 'later|attained|1800'
}

@test "priors of the first release teach their user's jobs of that width, with or without a limit" {
	tsv 'job|finish|run_s|gpus|user' 'old|700|600|2|ana' >priors.tsv
	tsv 'job|submit|gpus|user|limit_s' 'a|900|2|ana|' 'b|901|2|ana|6000' 'c|902|8|ana|6000' >jobs.tsv
	guess --priors priors.tsv | same 'a|user|1400' 'b|user|2200' 'c|limit|6000'
}

# A trace of 400 short jobs of two users, with a hundred names, and then a queue.
many_names() {
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "user", "name", "profile", "regimes", "preemptible"
		for (i = 0; i < 430; i++) {
			k = i < 400 ? i : 400
			print "j" i, k * 240, 1, "u" i % 2, sprintf("%c%c", 97 + k % 10, 97 + k / 10 % 10),
			    "1:" 100 + i * 37 % 300, "1:1", "no"
		} }'
}

@test "priors stay bounded, and give the same forecasts as the jobs that they stand for" {
	many_names >trace.tsv
	sw-sim --gpus 2 --record round --at 804 trace.tsv >run.tsv
	columns user <round/priors.tsv | sort | uniq -c | tr -d ' ' | same 64u0 64u1
	sw-plan --keep out round >/dev/null
	columns job basis basis_jobs remaining_s <out/predict.tsv >from-priors
	has '|burst|' from-priors
	# The same moment, with every ended job in the table.
	paste <(cut -f 1-5,8 trace.tsv) <(echo 'finish|run_s' | tr '|' '\t'; columns finish start <run.tsv |
		awk -F '|' '$1 <= 804 * 120 { print $1 "\t" $1 - $2; next } { print "\t" }') >jobs.tsv
	sw-predict --jobs jobs.tsv --leases round/leases.tsv --now $((804 * 120)) round/epochs.tsv |
		columns job basis basis_jobs remaining_s | grep -v '|finished|' | diff from-priors -
}

@test "short tries on one GPU say nothing of a wide job with a limit of three days" {
	tsv 'node|gpus' 'box|8' >cluster.tsv
	tsv 'job|submit|gpus|user|limit_s|preemptible|finish|run_s' 't1|0|1|ana||no|60|60' \
		't2|100|1|ana||no|160|60' 't3|200|1|ana||no|260|60' 'ben-1h|3000|8|ben|3600|no||' \
		'ana-3day|3900|8|ana|259200|no||' >jobs.tsv
	sw-plan --now 4000 . | columns job | same ben-1h
}
