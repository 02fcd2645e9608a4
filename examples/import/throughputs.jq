# Gavel's or Shockwave's throughputs, as the table that sw-import --throughputs reads.
#   jq -r -f throughputs.jq [--arg gpu p100] tacc_throughputs.json
# A key is like ('LM (batch size 10)', 2), and "null" under it is the rate of a job that runs alone.
($ARGS.named.gpu // "v100") as $gpu
| (.[$gpu] // error("no throughputs for \($gpu); there are \(keys | join(", "))"))
| ["job_type", "gpus", "steps_per_s"],
  (to_entries[]
   | (.key | capture("^\\('(?<type>.*)', (?<gpus>[0-9]+)\\)$")) as $key
   | [$key.type, $key.gpus, .value.null // 0])
| @tsv
