/* Slurm's reservations, from scontrol. */
#ifndef SW_SLURM_PARSE_SCONTROL_H
#define SW_SLURM_PARSE_SCONTROL_H

#include <stdbool.h>

#include "base/memory.h"

struct sw_slurm_reservation {
	const char *name, *nodes; /* the latter may be NULL */
	double start, end;        /* of its next period */
	bool partial;             /* it has only some cores of its nodes */
};

/* Returns them in the arena, up to one whose name is NULL; or NULL. */
struct sw_slurm_reservation *sw_scontrol_reservations(
    double timeout_s, struct sw_arena *arena, struct sw_error *e);

#endif
