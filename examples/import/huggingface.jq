# The completed epochs in a Hugging Face trainer_state.json, for sw-import --from log.
#   jq -r -f huggingface.jq trainer_state.json | sw-import --from log --job NAME
# The trainer records its time only when it ends, as train_runtime. A checkpoint's state has none,
# and needs --epoch-time.
.train_batch_size as $batch
| (.epoch // 0) as $done
| ([.log_history[].train_runtime | numbers] | last) as $runtime
| ["epoch", "batch_size", "seconds"],
  (range(1; ($done | floor) + 1) | [., $batch, if $runtime then $runtime / $done else null end])
| @tsv
