/* One machine's state folder and GPUs, as its executor sees it. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_HOST_H
#define SW_EXEC_LOCAL_HOST_H

#include "model/cluster.h"
#include "round/state.h"

/* The file to touch to wake a watching round. */
#define SW_HOST_WAKEUP "exec/bell"

/* executor.tsv */
struct sw_host_options {
	const char *nvidia_smi, *amd_smi; /* both are NULL for pretend GPUs */
	const char *ignore_processes;
	int retries;
	bool retry_failed; /* a job's own failure is retried even if its owner did not ask */
	double max_grace_s, on_end_limit_s;
	int cpu_jobs;
	double max_log_mb, keep_jobs_s;                               /* or NAN */
	double default_limit_s, max_limit_s, idle_limit_s, user_gpus; /* likewise */
	const char *cgroup;                                           /* or NULL */
};

struct sw_host {
	struct sw_state state;
	struct sw_host_options options;
	struct sw_cluster cluster; /* see machine.h */
	const char *boot;          /* the kernel's boot_id */
	int lock;
	bool preempting; /* these actions stop a job, whose GPUs may hide an outside process */
	int journal_lock, journal_locks; /* its descriptor, and how often it has been taken */
	int syncs_left;                  /* see sw_host_sync; below 0 once one is put off */
	struct sw_sweep *sweep;          /* the last that was read, and the path of its request */
	const char *sweep_key;
};

/* Adds the executor's files to a new state folder. With 0 pretend `gpus` it finds them. */
int sw_host_init(const char *dir, int gpus, double gpu_mem_gib, struct sw_error *e);

/* Reads executor.tsv, which is readable by every user. */
int sw_host_options_read(
    struct sw_host_options *options, struct sw_state *state, struct sw_error *e);

/* Reads the folder and takes the executor's lock. Close it even after a failure. */
int sw_host_open(struct sw_host *host, const char *dir, struct sw_error *e);

/*
 * The lock of all journals, which is held only for moments. Calls may nest. If its folder has been
 * removed, supervisors go on without it.
 */
void sw_host_lock(struct sw_host *host);
void sw_host_unlock(struct sw_host *host);

/* Syncs a file or a folder. After the first few, it leaves that to one sw_host_flush for all. */
int sw_host_sync(struct sw_host *host, const char *path, struct sw_error *e);
int sw_host_flush(struct sw_host *host, struct sw_error *e);

/* In a new supervisor: it has none of the executor's locks, and puts off no sync. */
void sw_host_detached(struct sw_host *host);

void sw_host_close(struct sw_host *host);

#endif
