/* What only scontrol shows: the reservations, and each partition's QOS. */
#ifndef SW_SLURM_PARSE_SCONTROL_H
#define SW_SLURM_PARSE_SCONTROL_H

#include "base/memory.h"

/* A line of `scontrol --oneliner show`: words such as Key=value. */
struct sw_scontrol_records {
	const char **line;
	size_t count;
};

/* `what` is "reservation" or "partition". The records are in the arena. */
int sw_scontrol_query(struct sw_scontrol_records *records, const char *what, double timeout_s,
    struct sw_arena *arena, struct sw_error *e);

/* The first value of a key, in the arena, or NULL if the line has none. */
const char *sw_scontrol_value(const char *line, const char *key, struct sw_arena *arena);

#endif
