#!/usr/bin/env bats
# examples/shockwave_transformers.py, in the real Transformers. torchrun.bats has it with two ranks.

load frameworks

@test "the Trainer has the same samples and weights wherever it is stopped, in each of two folds" {
	python "$BATS_TEST_DIRNAME/same_result.py" transformers plain accumulate early steps again workers
}

@test "so it has with persistent workers, which carry their random numbers from epoch to epoch" {
	python "$BATS_TEST_DIRNAME/same_result.py" transformers persistent{+plain,+accumulate,+early,+again}
}
