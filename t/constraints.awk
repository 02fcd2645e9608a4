# Checks a schedule against the rules of sw-jobs(5), and shares no code with the planner.
# usage: awk -f constraints.awk CLUSTER JOBS SCHEDULE. It prints each violation, and then the totals.

function cell(name) { return name in at ? $at[name] : "" }
function violate(what) { print "round " round ": " what; violations++ }
function accepts(job, node) { return types[job] == "" || index("," types[job] ",", "," type[node] ",") }
function suits(job, node,    need, needs, i, any, k, met) {
	needs = split(wants[job], need, ",")
	for (i = 1; i <= needs; i++) {
		met = 0
		for (k = split(need[i], any, "|"); k > 0; k--) met += index("," features[node] ",", "," any[k] ",")
		if (!met) return 0
	}
	return 1
}
function domain(node, key) { return key == "zone" ? zone[node] : key == "rack" ? rack[node] : node }

function could_hold_pod(job, node,    pod, part) {
	pod = spread[job] == "node" || max_nodes[job] == 1 ? gpus[job] : pod_gpus[job] ? pod_gpus[job] : gpus[job] > 0
	part = gpus[job] ? pod / gpus[job] : 1
	return state[node] == "up" && accepts(job, node) && suits(job, node) && pod <= node_gpus[node] &&
	    (node_cpus[node] == "" || cpus[job] * part <= node_cpus[node] + 1e-6) &&
	    (node_mem[node] == "" || mem[job] * part <= node_mem[node] + 1e-6)
}

function check_skew(job,    node, least, key) {
	least = -1
	key = spread[job]
	for (node in node_gpus)
		if (could_hold_pod(job, node) && (same_rack[job] != "yes" || rack[node] == rack[home[job]]) &&
		    (least == -1 || rows[group[job], key, domain(node, key)] < least))
			least = rows[group[job], key, domain(node, key)] + 0
	if (rows[group[job], key, domain(home[job], key)] - least > (skew[job] ? skew[job] : 1))
		violate(job " breaks the spread of " group[job])
	spreads++
}

function end_round(    node, job) {
	for (node in used_cpus) {
		if (node_cpus[node] != "" && used_cpus[node] > node_cpus[node] + 1e-4) violate(node " lacks CPUs")
		if (node_mem[node] != "" && used_mem[node] > node_mem[node] + 1e-4) violate(node " lacks memory")
		if (node in alone && sharers[node] > 1) violate(alone[node] " shares " node)
	}
	for (job in home)
		if (spread[job] != "" && rule[job] != "soft" && since[job] == round) check_skew(job)
	split("", used_cpus); split("", used_mem); split("", holder); split("", alone); split("", sharers)
	split("", rows); split("", home); split("", group_rack)
}

function check_row(job, place,    count, item, i, pair, node, on, nodes) {
	if (place != last_place[job] || round != last_round[job] + 1) {
		if (job in since && preemptible[job] == "no") violate(job " was preempted")
		since[job] = round
	}
	last_place[job] = place
	last_round[job] = round
	count = split(place, item, ",")
	if (gpus[job] ? count != gpus[job] : place ~ /[:,]/) violate(job " has the wrong number of GPUs")
	for (i = 1; i <= count; i++) {
		split(item[i], pair, ":")
		on[node = pair[1]]++
		if (i == 1) home[job] = node
		if (gpus[job] && (item[i] in holder || pair[2] >= node_gpus[node])) violate(item[i] " is not free")
		holder[item[i]] = job
	}
	for (node in on) {
		if (state[node] != "up") violate(job " is on " node ", which is not up")
		if (!accepts(job, node) || type[node] != type[home[job]]) violate(job " is on a wrong type")
		if (pod_gpus[job] && on[node] % pod_gpus[job]) violate(job " has a split pod")
		if (same_rack[job] == "yes" && rack[node] != rack[home[job]]) violate(job " spans racks")
		if (spread[job] != "" && domain(node, spread[job]) != domain(home[job], spread[job]))
			violate(job " spans domains")
		used_cpus[node] += cpus[job] * on[node] / count
		used_mem[node] += mem[job] * on[node] / count
		if (!suits(job, node)) violate(job " lacks a feature on " node)
		if (exclusive[job] == "yes") alone[node] = job
		sharers[node]++
		nodes++
	}
	if (nodes < min_nodes[job]) violate(job " is on too few nodes")
	if (max_nodes[job] && nodes > max_nodes[job]) violate(job " is on too many nodes")
	if (group[job] == "") return
	rows[group[job], "zone", zone[node = home[job]]]++
	rows[group[job], "rack", rack[node]]++
	rows[group[job], "node", node]++
	if (same_rack[job] != "yes") return
	if (group[job] in group_rack && group_rack[group[job]] != rack[node]) violate(group[job] " spans racks")
	group_rack[group[job]] = rack[node]
}

BEGIN { FS = "\t" }
FNR == 1 { file++; split("", at); for (i = 1; i <= NF; i++) at[$i] = i; next }
file == 1 {
	node_gpus[n = cell("node")] = cell("gpus") + 0; node_cpus[n] = cell("cpus"); node_mem[n] = cell("mem_gib")
	zone[n] = cell("zone"); rack[n] = cell("zone") "/" cell("rack"); type[n] = cell("type")
	features[n] = cell("features")
	state[n] = cell("state") == "" ? "up" : cell("state")
}
file == 2 {
	gpus[j = cell("job")] = cell("gpus") + 0; cpus[j] = cell("cpus"); mem[j] = cell("mem_gib")
	types[j] = cell("types"); pod_gpus[j] = cell("pod_gpus"); same_rack[j] = cell("same_rack")
	group[j] = cell("group"); spread[j] = cell("spread"); skew[j] = cell("max_skew")
	rule[j] = cell("spread_rule"); preemptible[j] = cell("preemptible"); wants[j] = cell("features")
	min_nodes[j] = cell("min_nodes") + 0; max_nodes[j] = cell("max_nodes") + 0; exclusive[j] = cell("exclusive")
}
file == 3 && cell("place") != "" {
	if (cell("round") + 0 != round) end_round()
	round = cell("round") + 0
	check_row(cell("job"), cell("place"))
	checked++
}
END {
	end_round()
	print checked + 0 " places, " spreads + 0 " hard spreads, " violations + 0 " violations"
	exit violations > 0
}
