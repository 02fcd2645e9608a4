/* Building a round's snapshot from the executor's tables and the previous record. */
#ifndef SW_ROUND_ASSEMBLE_H
#define SW_ROUND_ASSEMBLE_H

#include "plan/snapshot.h"
#include "round/job_history.h"
#include "round/notes.h"
#include "round/record.h"

struct sw_assembly {
	struct sw_state *state;
	const struct sw_record *record, *latest;
	const struct sw_job_history *old;
	struct sw_job_history *history;
};

/*
 * Adds settings, accounts, reservations, usage and the last plan to the record. The previous
 * record's finished jobs are folded into priors.tsv and load.tsv. Archived jobs are removed from
 * the tables.
 */
int sw_assemble(const struct sw_assembly *a, const struct sw_settings *given, struct sw_error *e);

/* Reads the admin's tables in their own place, so that messages name it. Adds their warnings. */
int sw_assemble_check_tables(struct sw_state *state, struct sw_notes *notes, struct sw_error *e);

/* The record from which to carry a table over: the latest, or after damage an earlier one or NULL.
 */
const char *sw_assemble_source(
    struct sw_state *state, const struct sw_record *latest, const char *name);

/* Reads a record's snapshot just as sw-plan does. Free it even after a failure. */
int sw_assemble_read(struct sw_snapshot *snapshot, const struct sw_record *record,
    struct sw_state *state, struct sw_error *e);

#endif
