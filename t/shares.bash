# shellcheck shell=bash
# A backlog of two users on 32 GPUs, for the tests and the benchmark of shares.

HORIZON_S=172800

# backlog USER JOBS SECONDS CLAIM: rows of jobs of 1, 2 or 4 GPUs that run about so long. CLAIM
# multiplies the length that they give, as a time limit and as declared epochs.
backlog() {
	awk -v user="$1" -v jobs="$2" -v mean="$3" -v claim="$4" 'BEGIN {
		OFS = "\t"; s = 7
		for (j = 1; j <= jobs; j++) {
			s = s * 48271 % 2147483647
			epochs = 50 + s % 101; epoch_s = mean / 100
			print user j, 0, 2 ^ (j % 3), user, user, 1.1 * claim * epochs * epoch_s, claim * epochs,
				"32:" epoch_s, "32:" epochs
		}
	}'
}

# contest SHARES 'JOBS SECONDS CLAIM' OPTION ...: the GPU time of a over that of b in the first two
# days. b has one share and 100 honest jobs of 8 hours; a has these shares and jobs.
contest() {
	local shares=$1 jobs=$2

	shift 2
	tsv 'account|shares' "a|$shares" 'b|1' >accounts.tsv
	{
		tsv 'job|submit|gpus|user|account|limit_s|epochs|profile|regimes'
		# shellcheck disable=SC2086 # three words
		backlog a $jobs
		backlog b 100 28800 1
	} >trace.tsv
	sw-sim --gpus 32 --round 360 --accounts accounts.tsv --schedule schedule.tsv "$@" trace.tsv >/dev/null
	columns round job place <schedule.tsv | awk -F '|' -v end=$((HORIZON_S / 360)) '
		$1 < end { held[substr($2, 1, 1)] += split($3, gpu, ",") }
		END { if (held["b"]) printf "%.3f\n", held["a"] / held["b"]; else print "b gets none" }'
}
