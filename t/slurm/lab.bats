#!/usr/bin/env bats
# The throw-away cluster is what the other files take it for.

load ../helper
load lab

setup_file() {
	lab_up
}

teardown_file() {
	lab_down
}

@test "the cluster can reach nothing but loopback" {
	lab ip -o address | awk '{ print $2 }' | sort -u | same lo
}

@test "a user's job gets its GPUs, also after the controller has restarted" {
	lab sacctmgr -i add account ml
	lab sacctmgr -i add user alice account=ml
	lab_controller stop
	lab_controller start
	lab_as alice srun --gres gpu:v100:2 printenv CUDA_VISIBLE_DEVICES | same 0,1
}
