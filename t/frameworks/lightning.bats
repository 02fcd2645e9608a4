#!/usr/bin/env bats
# examples/shockwave_lightning.py, in the real Lightning.

load frameworks

@test "Lightning survives preemption" {
	survives 1 -- python "$BATS_TEST_DIRNAME/lightning_job.py" 1
}

@test "so it does with two ranks of its own, and a loader's workers" {
	survives 2 --signal USR1 -- python "$BATS_TEST_DIRNAME/lightning_job.py" 2
}
