/* From what the executor gathered to a whole snapshot, with what is carried from round to round. */
#ifndef SW_ROUND_ASSEMBLE_H
#define SW_ROUND_ASSEMBLE_H

#include "plan/snapshot.h"
#include "round/job_history.h"
#include "round/record.h"

struct sw_assembly {
	struct sw_state *state;
	const struct sw_record *record, *latest;
	const struct sw_job_history *old;
	struct sw_job_history *roster;
};

/*
 * Completes the record's snapshot: settings, accounts, the last plan, and summaries that now stand
 * for the latest record's finished jobs too. Jobs that were archived before leave its tables, and
 * only keep a row in the roster.
 */
int sw_assemble(const struct sw_assembly *a, const struct sw_settings *given, struct sw_error *e);

/* Reads a record's snapshot just as sw-plan does. Free it even after a failure. */
int sw_assemble_read(struct sw_snapshot *snapshot, const struct sw_record *record,
    struct sw_state *state, struct sw_error *e);

#endif
