#!/usr/bin/env bats
# Real traces and logs import and run. The counts are those that their sources give.

load ../helper

FOREIGN=$SW_SHARED/foreign
LOGS=$SW_SHARED/logs

# runs JOBS GPUS OPTION ...: the import has so many jobs, and all of them finish.
runs() {
	local jobs=$1 gpus=$2

	shift 2
	sw-import "$@" >trace.tsv
	sw-sim --gpus "$gpus" trace.tsv | sw-report | columns jobs unfinished | same "$jobs|0"
}

# forecasts EPOCHS OPTION ...: the import has so many epochs, and sw-predict counts them all.
forecasts() {
	local epochs=$1

	shift
	sw-import --job a "$@" >epochs.tsv
	columns epoch <epochs.tsv | diff <(seq "$epochs") -
	tsv 'job|submit|gpus|epochs' 'a|0|1|1000' >jobs.tsv
	sw-predict --jobs jobs.tsv epochs.tsv | columns epochs_done | same "$epochs"
}

rates() {
	gzip -dc "$1" | jq -r -f "$ROOT/examples/import/throughputs.jq" >rates.tsv
}

# Each job, with its numbers spelt one way.
canonical() {
	columns job submit gpus model mode epochs profile regimes <"$1" |
		sed -E 's/(\.[0-9]*[1-9])0+([,|])/\1\2/g; s/\.0+([,|])/\1/g'
}

@test "the Shockwave authors' trace imports to the very jobs of our headline" {
	rates "$FOREIGN/shockwave-tacc_throughputs.json.gz"
	runs 120 32 --from shockwave --reveal --throughputs rates.tsv "$FOREIGN/shockwave-120.trace"
	diff <(canonical "$SW_SHARED/traces/shockwave-120.tsv") <(canonical trace.tsv)
}

@test "Gavel's, NASA's and Helios's traces run" {
	rates "$FOREIGN/gavel-physical_cluster_throughputs.json.gz"
	runs 96 32 --from gavel --throughputs rates.tsv "$FOREIGN/gavel-max_min_fairness.trace"
	runs 3971 128 --from swf "$FOREIGN/nasa-ipsc-1993-first4000.swf"
	runs 1867 176 --from helios "$FOREIGN/helios-venus-2vc-2020-09.csv"
}

@test "all of Philly runs, with the GPU time that its own column gives" {
	runs 5998 512 --from philly "$FOREIGN/philly-2017-10-09-to-11.csv"
	runs 82247 512 --from philly "$FOREIGN/philly-all.csv.gz"
	near "$(columns gpus profile <trace.tsv | awk -F '[|:]' '{ s += $1 * $3 } END { printf "%.0f", s }')" \
		"$(gzip -dc "$FOREIGN/philly-all.csv.gz" | awk -F , '{ s += $4 } END { printf "%.0f", s }')"
}

@test "logs without times import once they are given one" {
	forecasts 10 --from lightning --epoch-time 9 "$LOGS/lightning-metrics.csv"
	forecasts 25 --from keras --epoch-time 9 "$LOGS/keras-training.log"
	forecasts 100 --from ultralytics --epoch-time 9 "$LOGS/ultralytics-padded.csv"
	forecasts 160 --from timm --epoch-time 9 "$LOGS/timm-summary.csv"
	jq -r -f "$ROOT/examples/import/huggingface.jq" "$LOGS/hf-trainer_state.json" >hf.tsv
	refuses --epoch-time sw-import --from log hf.tsv
	forecasts 30 --from log --epoch-time 9 hf.tsv
}

@test "logs with times keep their total" {
	total() { awk '{ s += $1 } END { printf "%.6f", s }'; }

	forecasts 600 --from ultralytics "$LOGS/ultralytics-time-resets.csv"
	near "$(columns seconds <epochs.tsv | total)" \
		"$(awk -F , '$1 == 131 || $1 == 440 || $1 == 600 { print $2 }' "$LOGS/ultralytics-time-resets.csv" | total)"
	forecasts 46 --from log "$LOGS/custom-epoch-time.csv"
	near "$(columns seconds <epochs.tsv | total)" \
		"$(tr -d '\r' <"$LOGS/custom-epoch-time.csv" | tr , '\t' | columns epoch_time | total)"
	forecasts 100 --from tensorboard "$LOGS/tensorboard-export.csv"
	near "$(columns seconds <epochs.tsv | sed 1d | total)" \
		"$(awk -F , 'NR == 2 { first = $1 } END { print $1 - first }' "$LOGS/tensorboard-export.csv")" 1e-4
}
