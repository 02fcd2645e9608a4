/*
 * Slurm's configuration, from slurm.conf or from scontrol show config, show partition and show
 * node. One file may mix them all. A later value wins.
 */
#ifndef SW_SLURM_PARSE_CONFIG_H
#define SW_SLURM_PARSE_CONFIG_H

#include "slurm-parse/command.h"
#include "slurm-parse/tres.h"
#include "slurm-parse/values.h"

#include "base/names.h"

/* PriorityFlags. */
enum sw_priority_flag {
	SW_ACCRUE_ALWAYS = 1 << 0,
	SW_RELATIVE_TO_TIME = 1 << 1,
	SW_NO_FAIR_TREE = 1 << 2,
	SW_DEPTH_OBLIVIOUS = 1 << 3,
	SW_MAX_TRES = 1 << 4,
	SW_MAX_TRES_GRES = 1 << 5,
	SW_RAW_ASSOC = 1 << 6, /* these four are not normalised */
	SW_RAW_PARTITION = 1 << 7,
	SW_RAW_QOS = 1 << 8,
	SW_RAW_TRES = 1 << 9,
};

struct sw_partition {
	const char *name, *nodes, *state, *qos, *oversubscribe;
	double factor, tier, max_s, min_nodes, max_nodes;
	bool is_default;
	struct sw_tres total, billing;
	struct sw_hosts hosts;
};

struct sw_slurm_node {
	const char *name, *gres, *state, *features;
	double cpus, boards, sockets, cores, threads, memory;
};

struct sw_slurm_config {
	const char *file;                                          /* for messages */
	double age, assoc, fairshare, size, partition_weight, qos; /* PriorityWeight... */
	struct sw_tres tres;
	double max_age_s, half_life_s, dampening;
	bool favor_small, basic;
	unsigned flags;

	struct sw_partition *partition;
	size_t partitions;
	struct sw_slurm_node *node;
	size_t nodes;
	double all_nodes, all_cpus; /* 0 if unknown */
	double top_factor;          /* of all partitions */

	const char **value; /* of each parameter, as text */

	struct sw_index node_index, partition_index, parameter_index;
	struct sw_arena arena;
};

/* NULL gives Slurm's defaults. Release *config with sw_slurm_config_free, even after a failure. */
int sw_slurm_config_read(struct sw_slurm_config *config, const char *path, struct sw_error *e);

/*
 * Adds what a command such as `scontrol show config` prints to *config, which may be zeroed. It
 * refuses no value, since that may be one of a later release, and derives no totals.
 */
int sw_slurm_config_query(
    struct sw_slurm_config *config, const char *const *argv, double timeout_s, struct sw_error *e);

/* The first word of a parameter's value, or "". The name may be in any case. */
const char *sw_slurm_config_value(const struct sw_slurm_config *config, const char *name);

/* The number with which the value begins, or 0. */
double sw_slurm_config_number(const struct sw_slurm_config *config, const char *name);

/* Whether the value is a list with this option. If that is option=NUMBER, it sets *number. */
bool sw_slurm_config_option(
    const struct sw_slurm_config *config, const char *name, const char *option, double *number);

bool sw_slurm_config_contains(
    const struct sw_slurm_config *config, const char *name, const char *text);

/* The partition with this name, or the default one for NULL; or NULL. */
const struct sw_partition *sw_slurm_partition(
    const struct sw_slurm_config *config, const char *name);

/* For the reader: derives the totals of the partitions and of the cluster from the nodes. */
int sw_slurm_config_sum(struct sw_slurm_config *config, struct sw_error *e);

void sw_slurm_config_free(struct sw_slurm_config *config);

#endif
