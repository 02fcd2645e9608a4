/* The rows of sacct -P: a row for each run of a job, and for each step. */
#ifndef SW_SLURM_PARSE_SACCT_H
#define SW_SLURM_PARSE_SACCT_H

#include "slurm-parse/listing.h"
#include "slurm-parse/tres.h"
#include "slurm-parse/values.h"

/* Text is borrowed until the next row. What the dump does not tell is NULL or NAN. */
struct sw_sacct_row {
	const char *job;
	struct sw_slurm_id id; /* nothing below is read for a step */
	const char *user, *account, *partition, *qos, *state;
	double submit, eligible, start, end, limit_s;
	double run_s;        /* without the time for which it was suspended */
	struct sw_tres tres; /* what it held, or else asked for */
	const char *tres_text;
	bool open; /* the dump has End, and that is unknown */
};

struct sw_sacct {
	struct sw_listing listing;
	size_t column[20];
};

/* `required` is as for sw_listing_open. Close the listing even after a failure. */
int sw_sacct_open(struct sw_sacct *s, const char *path, const char *required, struct sw_error *e);

/* Returns 1 and the next row, 0 at the end, or -1. */
int sw_sacct_next(struct sw_sacct *s, struct sw_sacct_row *row, struct sw_error *e);

#endif
