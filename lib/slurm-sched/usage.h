/* Usage from past jobs: billing units times seconds, decayed. See sw-share(1). */
#ifndef SW_SLURM_SCHED_USAGE_H
#define SW_SLURM_SCHED_USAGE_H

#include "fairshare/algorithm.h"
#include "slurm-parse/config.h"
#include "slurm-parse/qos.h"

struct sw_billing {
	const struct sw_slurm_config *config; /* for the partitions' weights */
	const struct sw_qos_list *qos;
	struct sw_tres weights; /* if it has any, they hold in every partition */
	double decay;           /* see sw_share_decay */
	double now;
	double since; /* earlier use is not counted */
};

/* The algorithm and the decay that the configuration selects. */
struct sw_share_rule sw_share_rule_of(const struct sw_slurm_config *config);

/* When PriorityUsageResetPeriod last cleared all usage, in the local time zone; or 0. */
double sw_usage_last_reset(const struct sw_slurm_config *config, double now);

/* The decayed usage, at `now`, of one billing unit that was held from start to end. */
double sw_usage_decayed_s(double start, double end, double now, double decay);

/* What a job in the partition of this name is billed each second, before its QOS's factor. */
double sw_usage_units(const struct sw_billing *b, const char *name, const struct sw_tres *held);

/* Each replaces the tree's usage by that of these jobs. A job outside the tree is refused. */
int sw_usage_from_table(
    struct sw_tree *tree, const char *path, const struct sw_billing *b, struct sw_error *e);
int sw_usage_from_sacct(
    struct sw_tree *tree, const char *path, const struct sw_billing *b, struct sw_error *e);

#endif
