# A placer for plain jobs on one type of GPU: running jobs stay, and the others take the first free
# GPUs, on whatever nodes. See sw-stages(7).

function cell(name) {
	return $column[name]
}

function occupy(list,    gpu, n) {
	for (n = split(list, gpu, ","); n > 0; n--)
		taken[gpu[n]] = 1
}

# So many free GPUs, or none if there are too few.
function first_fit(wanted,    g, list) {
	for (g = 1; g <= all && wanted > 0; g++)
		if (!(name_of[g] in taken))
			list = list (--wanted > 0 ? name_of[g] "," : name_of[g])
	return wanted == 0 ? list : ""
}

BEGIN {
	FS = OFS = "\t"
	ARGV[1] = ENVIRON["SW_SNAPSHOT"] "/cluster.tsv"
	ARGV[2] = ENVIRON["SW_SNAPSHOT"] "/leases.tsv"
	ARGV[3] = "-"
	ARGC = 4
}

FNR == 1 {
	table++
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

table == 1 && cell("state") == "up" {
	for (i = 0; i < cell("gpus") + 0; i++)
		name_of[++all] = cell("node") ":" i
}

table == 2 {
	state[cell("job")] = cell("state")
	held[cell("job")] = cell("place")
}

table == 3 {
	job = order[++jobs] = cell("job")
	if (cell("status") == "finished")
		next
	if (state[job] == "stopping")
		occupy(held[job])
	else if (state[job] ~ /^(dispatched|running)$/ && (cell("r0") || cell("preemptible") == "no"))
		occupy(place[job] = held[job])
	else if (cell("r0"))
		asks[job] = cell("gpus") + 0
}

END {
	print "job", "place"
	for (i = 1; i <= jobs; i++) {
		job = order[i]
		if (job in asks)
			occupy(place[job] = first_fit(asks[job]))
		print job, place[job]
	}
}
