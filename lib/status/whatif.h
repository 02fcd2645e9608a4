/* The future of a snapshot or a live cluster, with or without changes. See sw-whatif(1). */
#ifndef SW_STATUS_WHATIF_H
#define SW_STATUS_WHATIF_H

#include "report/diff.h"
#include "round/record.h"

/*
 * Finds the snapshot in a folder: the latest record of a state folder, or else the folder itself.
 * A plain snapshot becomes a record with no number, on the clock of rounds.
 */
int sw_whatif_source(
    struct sw_record *record, const char *dir, struct sw_arena *arena, struct sw_error *e);

/* An option of sw-whatif, without its dashes, and one item of its value. */
struct sw_change {
	const char *option, *value;
};

struct sw_question {
	const struct sw_record *record;
	struct sw_settings given;
	const struct sw_change *change;
	size_t changes;
	double seconds; /* that the simulation may take */
};

/* Simulates as far as the time allows, with no other job coming. Fills a zeroed *future. */
int sw_whatif_run(struct sw_diff_side *future, const struct sw_question *q, struct sw_error *e);

/* Warns if a future was cut short. */
void sw_whatif_name_horizon(const struct sw_diff_side *a, const struct sw_diff_side *b);

/* By default, both simulations together may take so long. */
#define SW_WHATIF_S 1.6

#define SW_WHATIF_OPTIONS(record)                                                                  \
	{SW_FIELD("show", SW_FLAG, record, show),                                                  \
	    .help = "write the answer for a person to read"},                                      \
	{                                                                                          \
		SW_FIELD("seconds", SW_SECONDS, record, seconds), 1e-3, 1e6,                       \
		    .argument = "S", .help = "time that looking ahead may take"                    \
	}

#endif
