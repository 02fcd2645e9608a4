# shellcheck shell=bash
# What the tests of the policy share.

# solve GPUS 'OPTION ...' 'COLUMN|...' ROW ...: plans jobs at 10,000 s, in rounds of 100 s. Each row
# has job, gpus, remaining_s and then those columns. cluster.tsv and leases.tsv are used if they exist.
solve() {
	local gpus=$1 options=$2 header="job|gpus|remaining_s${3:+|$3}" usual

	shift 3
	for usual in attained_s=0 status=active rho=0 now=10000; do
		[[ "$header|" == *"|${usual%=*}|"* ]] && continue
		header+="|${usual%=*}"
		set -- "${@/%/|${usual#*=}}"
	done
	[ -e cluster.tsv ] || tsv 'node|gpus' "n|$gpus" >uniform.tsv
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	# shellcheck disable=SC2086 # several words
	tsv "$header" "$@" | sw-solve --cluster "$([ -e cluster.tsv ] && echo cluster || echo uniform).tsv" \
		--leases leases.tsv --round 100 --restart 0 --prices prices.tsv $options
}

running() {
	columns job r0 | sed -n 's/|1$//p'
}
