/* The qualities of service, from sacctmgr -P show qos. */
#ifndef SW_SLURM_PARSE_QOS_H
#define SW_SLURM_PARSE_QOS_H

#include "slurm-parse/config.h"

/* Which running jobs share a limit: those of a user, of an account, or all. */
enum { SW_PER_USER, SW_PER_ACCOUNT, SW_IN_ALL, SW_LIMIT_KINDS };

struct sw_limit_set {
	const char *tres; /* or NULL */
	double jobs;      /* or NAN */
};

struct sw_qos {
	const char *name;
	const char *preempts; /* the names of others, or NULL */
	const char *flags;    /* a list, or NULL */
	double priority, usage_factor;
	/* These are from sw_qos_classify. */
	int level;     /* 0 is the highest, then -1, -2, ... */
	double points; /* what it adds to a job's priority */
	double gap;    /* the least by which the points of a higher level lead, or INFINITY */
	struct sw_limit_set limit[SW_LIMIT_KINDS];
};

struct sw_qos_list {
	const char *file; /* NULL if none was read */
	struct sw_qos *qos;
	double top_priority;
	int levels;             /* from sw_qos_classify */
	const char *unmodelled; /* the other limits that some QOS has, or NULL */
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
 * One that may preempt another does not count for that one's gap: Slurm takes it first anyway.
 */
void sw_qos_classify(
    struct sw_qos_list *list, const struct sw_slurm_config *config, const char *merged);

/* A job's priority_class. `tier` is its partition's less the highest, so the top class is 0. */
int sw_qos_class(const struct sw_qos_list *list, const char *name, double tier);

/* Whether Slurm itself may preempt a job of one QOS for a job of the other. */
bool sw_qos_preempts(const struct sw_qos_list *list, const struct sw_slurm_config *config,
    const char *preemptor, const char *victim);

void sw_qos_free(struct sw_qos_list *list);

#endif
