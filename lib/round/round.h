/* Making a state folder, and a round in it: gather, plan, record, act, verify. See sw-round(1). */
#ifndef SW_ROUND_ROUND_H
#define SW_ROUND_ROUND_H

#include "model/settings.h"
#include "round/notes.h"
#include "round/record.h"

/*
 * The state must be locked. Adds to *warnings the warnings and problems that the last round did not
 * have, and the actions that failed. Unless `acting`, the actions go to standard output. Returns
 * the number of failed actions, or -1.
 */
int sw_round_run(struct sw_state *state, const struct sw_settings *given, bool acting,
    struct sw_notes *warnings, struct sw_error *e);

/* Whether a watching sw-round should run one now. */
bool sw_round_due(struct sw_state *state);

/*
 * Fills a folder that is new or empty, and has the executor add its part, with these arguments
 * (ended by NULL). Of the settings it stores those that were given. A failure undoes it all.
 */
int sw_init(const char *dir, const char *executor, const char *const *argument,
    const struct sw_settings *given, struct sw_error *e);

/* Writes the crontab line for a state folder to standard output. */
int sw_init_crontab(const char *dir, struct sw_error *e);

/* The preemptions and failed starts of one round: a row of incidents.tsv. */
struct sw_incident {
	int64_t record;
	double time;
	int preemptions, failures;
};

/*
 * The circuit breaker. If this incident and the recent ones exceed a storm-* limit, it pauses the
 * planner, keeps their records, calls the alert hook and fails. Otherwise it stores the incident,
 * if that has `happened` and is not merely planned.
 */
int sw_breaker_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_incident *incident, bool happened, struct sw_error *e);

#endif
