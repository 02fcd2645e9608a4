# Microsoft's own cluster_job_log, of the Philly traces, for sw-import --from csv.
#   jq -r -f philly.jq cluster_job_log | sw-import --from csv
# A job runs for the sum of its attempts that have both ends, on the GPUs of the last of those.
def seconds: strptime("%Y-%m-%d %H:%M:%S") | mktime;
def is_time: type == "string" and test("^[0-9]");
["job", "user", "account", "submit", "gpus", "run_s", "outcome"],
(.[]
 | [.attempts[] | select((.start_time | is_time) and (.end_time | is_time))] as $runs
 | [.jobid, .user, .vc, .submitted_time,
    ([$runs[-1].detail[]?.gpus[]] | length),
    ($runs | map((.end_time | seconds) - (.start_time | seconds)) | add),
    .status])
| @tsv
