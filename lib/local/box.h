/* One machine's state folder, as its executor sees it. See sw-exec-local(1). */
#ifndef SW_LOCAL_BOX_H
#define SW_LOCAL_BOX_H

#include "live/state.h"
#include "model/cluster.h"

/* executor.tsv */
struct sw_box_options {
	const char *nvidia_smi; /* NULL for pretend GPUs */
	int retries;
	double max_grace_s;
};

struct sw_box {
	struct sw_state state;
	struct sw_box_options options;
	struct sw_cluster cluster; /* one node */
	const char *boot;          /* the kernel's name for this boot */
	int lock;
};

/* Adds the executor's files to a new state folder. With 0 GPUs it asks nvidia-smi. */
int sw_box_init(const char *dir, int pretend_gpus, struct sw_error *e);

/* Reads executor.tsv, which any user may. */
int sw_box_options_read(struct sw_box_options *options, struct sw_state *state, struct sw_error *e);

/* Reads the folder and takes the executor's lock. Close it even after a failure. */
int sw_box_open(struct sw_box *box, const char *dir, struct sw_error *e);

/* Tells a watching round that GPUs have come free. */
void sw_box_ring(struct sw_box *box);
const char *sw_box_bell(struct sw_box *box);

void sw_box_close(struct sw_box *box);

#endif
