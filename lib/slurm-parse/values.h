/*
 * The forms in which Slurm prints values. A failure gives the value and the rule; the caller adds
 * the place.
 */
#ifndef SW_SLURM_PARSE_VALUES_H
#define SW_SLURM_PARSE_VALUES_H

#include <stdbool.h>

#include "base/list.h"
#include "base/memory.h"
#include "model/cluster.h"

/* Whether the text is empty, or a word for no value: Unknown, None, N/A, (null), ... */
bool sw_slurm_absent(const char *text);

/*
 * Reads M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. UNLIMITED and infinite give INFINITY; no value,
 * Partition_Limit, NOT_SET and INVALID give NAN.
 */
int sw_slurm_duration(const char *text, double *seconds, struct sw_error *e);

/*
 * Reads Unix time, or YYYY-MM-DDTHH:MM:SS in the zone of TZ unless Z or an offset follows. No
 * value gives NAN.
 */
int sw_slurm_time(const char *text, double *time, struct sw_error *e);

/*
 * A node's state as sinfo, scontrol or slurm.conf gives it: idle*, MIXED+DRAIN. A node drains if it
 * may run jobs but starts none, as one does that is not responding.
 */
enum sw_node_state sw_slurm_node_state(const char *text);

/* Whether a partition in this state, which may be NULL, starts the jobs that wait in it. */
bool sw_slurm_partition_is_open(const char *state);

/* 12, 12_3, 12_[4-9%2] or 12+1, perhaps with a step such as .batch or .0 after it. */
struct sw_slurm_id {
	long job;
	long task, component; /* of an array, of a heterogeneous job; or -1 */
	bool range;           /* it stands for several tasks that have not started */
	const char *step;     /* points into the text, after the dot; or NULL */
};

int sw_slurm_id(const char *text, struct sw_slurm_id *id, struct sw_error *e);

/* The 12 of 12_3 or 12_[4-9]. */
const char *sw_slurm_array_id(const char *name, struct sw_arena *arena);

/* A copy of a JobName, which may be NULL, that is short and has no control characters. */
const char *sw_slurm_label(const char *label, struct sw_arena *arena);

/* A zeroed list is empty. */
struct sw_hosts {
	const char **name;
	size_t count;
};

/* Appends the names of a list such as gpu[01-04,7],rack[1-2]n[1-8]. All is in the arena. */
int sw_slurm_hosts(
    const char *text, struct sw_hosts *hosts, struct sw_arena *arena, struct sw_error *e);

/* Whether the text, which may be NULL, begins with one of the items. */
bool sw_list_has_prefix_of(const char *list, const char *text);

/* Whether the two have an item in common. */
bool sw_lists_overlap(const char *a, const char *b);

/* Whether `part` has items, and `whole` has them all. */
bool sw_list_is_subset(const char *part, const char *whole);

#endif
