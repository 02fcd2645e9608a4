/* One machine's state folder and GPUs, as its executor sees it. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_HOST_H
#define SW_EXEC_LOCAL_HOST_H

#include "model/cluster.h"
#include "round/state.h"

/* The file to touch when GPUs come free, to wake a watching round. */
#define SW_HOST_WAKEUP "exec/bell"

/* executor.tsv */
struct sw_host_options {
	const char *nvidia_smi; /* NULL for pretend GPUs */
	int retries;
	bool retry_failed; /* a job's own failure is retried even if its owner did not ask */
	double max_grace_s;
	int cpu_jobs;
	double max_log_mb, keep_jobs_s; /* or NAN */
};

struct sw_host {
	struct sw_state state;
	struct sw_host_options options;
	struct sw_cluster cluster; /* one node */
	const char *boot;          /* the kernel's boot_id */
	int lock;
};

/* Adds the executor's files to a new state folder. With 0 pretend `gpus` it asks nvidia-smi. */
int sw_host_init(const char *dir, int gpus, struct sw_error *e);

/* Reads executor.tsv, which is readable by every user. */
int sw_host_options_read(
    struct sw_host_options *options, struct sw_state *state, struct sw_error *e);

/* Reads the folder and takes the executor's lock. Close it even after a failure. */
int sw_host_open(struct sw_host *host, const char *dir, struct sw_error *e);

void sw_host_close(struct sw_host *host);

#endif
