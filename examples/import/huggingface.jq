# The completed epochs in a Hugging Face trainer_state.json, for sw-import --from log.
#   jq -r -f huggingface.jq trainer_state.json | sw-import --from log --job NAME
# The trainer records its time only when it ends, as train_runtime. A checkpoint's state has none,
# and needs --epoch-time.

# If the run was resumed, train_runtime covers only the steps since then. So does the sum of losses
# in train_loss, although that is divided by all steps. Go back until the logged losses add up to it.
def timed_steps($summary):
    [.log_history[] | select((.loss | numbers) > 0 and .step <= $summary.step)] as $logged
    | ($summary.train_loss * $summary.step) as $sum
    | reduce range($logged | length; 0; -1) as $i ({step: $summary.step, left: $sum};
        $logged[$i - 1].loss as $loss
        | ([.step - (if $i > 1 then $logged[$i - 2].step else 0 end), .left / $loss] | min) as $steps
        | {step: (.step - $steps), left: (.left - $steps * $loss)})
    | if $logged == [] or .step < 0.02 * $summary.step then $summary.step else $summary.step - .step end;

.train_batch_size as $batch
| (.epoch // 0) as $done
| ([.log_history[] | select(.train_runtime | numbers)] | last) as $summary
| (if $summary == null or $done == 0 then null
   elif $summary.train_loss > 0 and $summary.step > 0
   then $summary.train_runtime * $summary.step / timed_steps($summary) / $done
   else $summary.train_runtime / $done end) as $seconds
| ["epoch", "batch_size", "seconds"], (range(1; ($done | floor) + 1) | [., $batch, $seconds])
| @tsv
