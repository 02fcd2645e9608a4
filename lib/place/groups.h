/* Where the rows of each group are, which their rack and their spread depend on. */
#ifndef SW_PLACE_GROUPS_H
#define SW_PLACE_GROUPS_H

#include "model/jobs.h"

struct sw_domain_count {
	int domain, rows;
};

struct sw_group {
	int waiting; /* its active rows without a place */
	int racked;  /* its placed rows that ask for the same rack */
	int rack;    /* that of the first of those, or -1 */
	bool hard;   /* a row has a hard spread, which an eviction could break */
	struct sw_domain_counts {
		bool kept;                     /* a row is spread at this level */
		struct sw_domain_count *tally; /* by domain */
		size_t count, room;
	} by[SW_LEVELS];
};

struct sw_groups {
	const struct sw_jobs *jobs;
	struct sw_group *group, **of_job;
	size_t count;
};

/* Starts with no row placed. Borrows the jobs. */
void sw_groups_init(struct sw_groups *groups, const struct sw_jobs *jobs);

/* The job's group, or NULL. A row that is not active has none, unless it still runs. */
struct sw_group *sw_groups_of(const struct sw_groups *groups, const struct sw_job *job);

/* The group's rows in a domain of a level at which one of them is spread. */
int sw_group_rows(const struct sw_group *group, int level, int domain);

/* Notes that a row has come to a node (+1) or left it (-1). A gang counts at its first node. */
void sw_groups_count(
    struct sw_groups *groups, const struct sw_job *job, const struct sw_node *node, int sign);

void sw_groups_free(struct sw_groups *groups);

#endif
