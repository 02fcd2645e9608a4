/*
 * The machine's cluster.tsv. It has one node, unless the GPUs are of several models. The planner
 * gives a node one type, so each row of GPUs of one model is then a node, named HOST-FIRSTGPU.
 */
#ifndef SW_EXEC_LOCAL_MACHINE_H
#define SW_EXEC_LOCAL_MACHINE_H

#include "round/state.h"

struct sw_machine_gpu {
	const char *model; /* or NULL */
	double mem_gib;    /* not known unless above 0 */
};

int sw_machine_write(
    struct sw_state *state, const struct sw_machine_gpu *gpu, int gpus, struct sw_error *e);

/* CPUs and memory that the file does not state are the machine's own. Free it even on failure. */
int sw_machine_read(struct sw_cluster *cluster, struct sw_state *state, struct sw_error *e);

/* Reads the next GPU of a place, as sw_gpus_next does. Returns the machine's number for it, or -1.
 */
int sw_machine_next_gpu(const struct sw_cluster *cluster, const char **place);

#endif
