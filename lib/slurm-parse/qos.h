/* The qualities of service, from sacctmgr -P show qos. */
#ifndef SW_SLURM_PARSE_QOS_H
#define SW_SLURM_PARSE_QOS_H

#include "base/memory.h"
#include "base/names.h"

struct sw_qos {
	double priority, usage_factor;
};

struct sw_qos_list {
	const char *file; /* NULL if none was read */
	struct sw_qos *qos;
	size_t room;
	double top_priority;
	struct sw_index index;
	struct sw_arena arena;
};

/* NULL gives an empty list. Release it with sw_qos_free, even after a failure. */
int sw_qos_read(struct sw_qos_list *list, const char *path, struct sw_error *e);

/* NULL means normal. An empty list, and a missing normal, give priority 0 and factor 1. */
int sw_qos_find(
    const struct sw_qos_list *list, const char *name, struct sw_qos *qos, struct sw_error *e);

void sw_qos_free(struct sw_qos_list *list);

#endif
