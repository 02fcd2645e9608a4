# A solver: the jobs with the least GPU time left run first. See sw-stages(7).
# A planner gives it cluster.tsv and leases.tsv; in a pipe of your own the snapshot must have both.

function cell(name) {
	return name in column ? $column[name] : ""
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
	header = $0
	split("", column)
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

table == 1 && cell("state") ~ /^(up)?$/ { free += cell("gpus") }
table == 2 { runs[cell("job")] = cell("state") ~ /^(dispatched|running)$/ }

# A job that may not be preempted comes before all others. The list is sorted as it grows.
table == 3 {
	job = cell("job")
	row[job] = $0
	gpus[job] = cell("gpus") + 0
	pinned = runs[job] && cell("preemptible") == "no" && cell("status") != "finished"
	wants[job] = pinned || cell("status") == "active"
	work[job] = pinned ? -1 : gpus[job] * cell("remaining_s")
	for (i = ++jobs; i > 1 && work[queue[i - 1]] > work[job]; i--)
		queue[i] = queue[i - 1]
	queue[i] = job
}

END {
	print header, "rank", "r0"
	for (i = 1; i <= jobs; i++) {
		job = queue[i]
		granted = wants[job] && gpus[job] <= free
		free -= granted * gpus[job]
		print row[job], i, granted
	}
}
