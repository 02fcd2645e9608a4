#!/usr/bin/env bats
# The market delivers shares, whatever the jobs look like or claim.

load helper
load shares

@test "shares of 3:1 get GPU time within 10% of 3:1, also with jobs ten times shorter or longer" {
	for jobs in '100 28800 1' '1000 2880 1' '30 288000 1'; do
		near "$(contest 3 "$jobs")" 3 0.1
	done
}

@test "shares of 3:1 are also met if no job may be preempted" {
	for jobs in '100 28800 1' '1000 2880 1'; do
		near "$(contest 3 "$jobs" --preemptible-share 0)" 3 0.1
	done
}

@test "splitting work tenfold, or lying tenfold about its length, gains at most 10%" {
	for share in 0 1; do
		honest=$(contest 1 '100 28800 1' --preemptible-share $share)
		for jobs in '1000 2880 1' '100 28800 0.1' '100 28800 10'; do
			ratio=$(contest 1 "$jobs" --preemptible-share $share)
			holds "$ratio / (1 + $ratio) <= 1.1 * $honest / (1 + $honest)"
		done
	done
}
