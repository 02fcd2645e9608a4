# Gavel's or Shockwave's throughputs, as the table that sw-import --throughputs reads.
#   jq -r -f throughputs.jq [--arg gpu p100] tacc_throughputs.json
# It lists every type of GPU, v100 first, or only the one that is named.
# A key is like ('LM (batch size 10)', 2), and "null" under it is the rate of a job that runs alone.
(if $ARGS.named.gpu then [$ARGS.named.gpu]
 else ["v100"] + (keys - ["v100"] | map(select(endswith("_unconsolidated") | not))) end) as $types
| ["job_type", "gpus", "steps_per_s", "type"],
  ($types[] as $gpu
   | (.[$gpu] // error("no throughputs for \($gpu); there are \(keys | join(", "))"))
   | to_entries[]
   | (.key | capture("^\\('(?<type>.*)', (?<gpus>[0-9]+)\\)$")) as $key
   | [$key.type, $key.gpus, .value.null // 0, $gpu])
| @tsv
