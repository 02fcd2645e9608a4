/* What sprio shows and squeue does not. It lists only pending jobs that are eligible. */
#ifndef SW_SLURM_PARSE_SPRIO_H
#define SW_SLURM_PARSE_SPRIO_H

#include "slurm-parse/listing.h"

struct sw_sprio_job {
	double site;           /* its SiteFactor */
	double fixed_priority; /* its priority if every term is 0, as when set by hand; else NAN */
};

/* A zeroed list is empty. */
struct sw_sprio {
	struct sw_sprio_job *job;
	struct sw_index index;
	struct sw_arena arena;
};

/* Each replaces what *sprio has. Release it with sw_sprio_free, even after a failure. */
int sw_sprio_read(struct sw_sprio *sprio, const char *path, struct sw_error *e);
int sw_sprio_query(struct sw_sprio *sprio, double timeout_s, struct sw_error *e);

/* The job with this raw id, or NULL. */
const struct sw_sprio_job *sw_sprio_find(const struct sw_sprio *sprio, const char *id);

void sw_sprio_free(struct sw_sprio *sprio);

#endif
