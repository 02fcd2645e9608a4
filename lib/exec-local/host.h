/* One machine's state folder, as its executor sees it. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_HOST_H
#define SW_EXEC_LOCAL_HOST_H

#include "model/cluster.h"
#include "round/state.h"

/* executor.tsv */
struct sw_host_options {
	const char *nvidia_smi; /* NULL for pretend GPUs */
	int retries;
	double max_grace_s;
};

struct sw_host {
	struct sw_state state;
	struct sw_host_options options;
	struct sw_cluster cluster; /* one node */
	const char *boot;          /* the kernel's name for this boot */
	int lock;
};

/* Adds the executor's files to a new state folder. With 0 GPUs it asks nvidia-smi. */
int sw_host_init(const char *dir, int pretend_gpus, struct sw_error *e);

/* Reads executor.tsv, which any user may. */
int sw_host_options_read(
    struct sw_host_options *options, struct sw_state *state, struct sw_error *e);

/* Reads the folder and takes the executor's lock. Close it even after a failure. */
int sw_host_open(struct sw_host *box, const char *dir, struct sw_error *e);

/* Tells a watching round that GPUs have come free. */
void sw_host_ring(struct sw_host *box);
const char *sw_host_bell(struct sw_host *box);

void sw_host_close(struct sw_host *box);

#endif
