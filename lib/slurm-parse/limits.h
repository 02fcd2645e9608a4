/* The limits of QOS and associations on running jobs, for the executor and the simulator. */
#ifndef SW_SLURM_PARSE_LIMITS_H
#define SW_SLURM_PARSE_LIMITS_H

#include "fairshare/tree.h"
#include "slurm-parse/qos.h"
#include "slurm-parse/squeue.h"

/* From sacctmgr -P show assoc. A zeroed list is empty. */
struct sw_assoc_limits {
	struct sw_limit_set (*row)[SW_LIMIT_KINDS];
	const char *cluster;
	struct sw_index index; /* from ACCOUNT|USER|PARTITION, whose last two parts may be empty */
	struct sw_index users;
	const char **usable_qos; /* by user: the QOS of all of their associations */
	const char *unmodelled;  /* the other limits that some row has, or NULL */
	struct sw_arena arena;
};

/*
 * Each fills an empty list with the rows of a cluster, or for "" with all. Free it even after a
 * failure. A NULL path has no rows.
 */
int sw_assoc_limits_read(
    struct sw_assoc_limits *list, const char *path, const char *cluster, struct sw_error *e);
int sw_assoc_limits_query(
    struct sw_assoc_limits *list, const char *cluster, double timeout_s, struct sw_error *e);

void sw_assoc_limits_free(struct sw_assoc_limits *list);

/* Whether Slurm applies limits. A configuration that says nothing of accounting does not say no. */
bool sw_limits_are_enforced(const struct sw_slurm_config *config);

/* The QOS to which a user can move a job. NULL means any: Slurm does not check, or we cannot tell.
 */
const char *sw_assoc_usable_qos(
    const struct sw_assoc_limits *list, const struct sw_slurm_config *config, const char *user);

struct sw_limit {
	const char *scope; /* the jobs that share it, such as qos/normal/ann */
	const char *tres;  /* what is counted, or NULL for jobs */
	double most;
	bool percent;          /* `most` is a percentage of what the partition has */
	const char *partition; /* NULL for the whole cluster */
};

/* "jobs" or "gpus", if the limit can be one of a job's `quotas`; otherwise NULL. */
const char *sw_limit_unit(const struct sw_limit *limit);

struct sw_limit_search {
	const struct sw_qos_list *qos;
	const struct sw_assoc_limits *assoc;
	struct sw_tree *tree;   /* for the limits of parent accounts; it may be empty */
	struct sw_arena *arena; /* gets the text of what is found */
	void (*found)(void *context, const struct sw_limit *limit);
	void *context;
};

/* Reports each limit that applies to a job of this user, account, QOS and partition. */
void sw_limits_find(const struct sw_limit_search *search, const struct sw_slurm_job *job,
    const char *partition_qos);

#endif
