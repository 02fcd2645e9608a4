#!/usr/bin/env bats
# sw-compare on a month of a real cluster.

load ../helper

@test "on Helios, level advisory waits at most a minute longer than the simulated Slurm" {
	sw-compare --plot no --repeats 1 --gpus 192 --config "$SW_SHARED/foreign/helios-as-sacct.conf" \
		"$SW_SHARED/foreign/helios-as-sacct-192gpus.txt.gz" out | columns run avg_wait_s >waits
	has -x 'real|187' waits
	holds "$(sed -n 's/^advisory|//p' waits) <= $(sed -n 's/^slurm|//p' waits) + 60"
}

@test "a user whose average falls in every replay is no plain loser, and Slurm's spread is given" {
	sw-compare --plot no --config "$SW_SHARED/foreign/helios-as-sacct.conf" \
		"$SW_SHARED/foreign/helios-as-sacct-192gpus.txt.gz" out >/dev/null
	columns group run avg_wait_low_s avg_wait_high_s <out/groups.tsv >groups
	holds "$(sed -n 's/^udvHz|shockwave-100%|.*|//p' groups) < $(sed -n 's/^udvHz|slurm|\(.*\)|.*/\1/p' groups)"
	grep '^If all jobs' out/verdict.txt | matching -E 'longer( in most[^:]*)?: [^.]*udvHz' | same
	has "Slurm's average wait then ranges from .* minutes to .* minutes\." out/verdict.txt
}
