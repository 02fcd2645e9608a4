/* The qualities of service, from sacctmgr -P show qos. */
#ifndef SW_SLURM_PARSE_QOS_H
#define SW_SLURM_PARSE_QOS_H

#include "slurm-parse/config.h"

struct sw_qos {
	const char *name;
	const char *preempts; /* the names of others, or NULL */
	double priority, usage_factor;
	int level; /* from sw_qos_classify: 0 is the highest, then -1, -2, ... */

	/* Limits on running jobs, or NAN. */
	double user_gpus, user_jobs, account_gpus, gpus, jobs;
};

struct sw_qos_list {
	const char *file; /* NULL if none was read */
	struct sw_qos *qos;
	size_t room;
	double top_priority;
	int levels; /* from sw_qos_classify */
	struct sw_index index;
	struct sw_arena arena;
};

/* NULL gives an empty list. Release it with sw_qos_free, even after a failure. */
int sw_qos_read(struct sw_qos_list *list, const char *path, struct sw_error *e);

/* The same from the database. */
int sw_qos_query(struct sw_qos_list *list, double timeout_s, struct sw_error *e);

/*
 * NULL means normal, and several names mean the one of the highest priority. An empty list, and a
 * missing normal, give priority 0 and factor 1.
 */
int sw_qos_find(
    const struct sw_qos_list *list, const char *name, struct sw_qos *qos, struct sw_error *e);

/*
 * Sorts them into levels: by priority if the site gives that a weight, and each below those that
 * may preempt it. The names of `merged`, which may be NULL or ALL, share their highest priority.
 */
void sw_qos_classify(
    struct sw_qos_list *list, const struct sw_slurm_config *config, const char *merged);

/* The priority_class of a job. `tier` is its partition's less the highest, so the top class is 0.
 */
int sw_qos_class(const struct sw_qos_list *list, const char *name, double tier);

/* Whether Slurm itself may preempt a job of one QOS for a job of the other. */
bool sw_qos_preempts(const struct sw_qos_list *list, const struct sw_slurm_config *config,
    const char *preemptor, const char *victim);

void sw_qos_free(struct sw_qos_list *list);

#endif
