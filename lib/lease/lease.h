/* The fifth stage: from places to actions on leases. See sw-lease(1). */
#ifndef SW_LEASE_LEASE_H
#define SW_LEASE_LEASE_H

#include "model/jobs.h"

/* In the order in which they are listed and carried out: what frees GPUs comes first. */
enum sw_action_kind { SW_COMPLETE, SW_LAPSE, SW_EXTEND, SW_CREATE };

/* A row of sw-actions(5). Its text is borrowed from the jobs. */
struct sw_action {
	const char *job;
	int action; /* enum sw_action_kind */
	const char *place;
};

extern const struct sw_field sw_action_fields[];

struct sw_actions {
	struct sw_action *action;
	size_t count, room;
};

/*
 * Refuses places that another program got wrong: a GPU given twice, the wrong number, or another
 * place for a job that may not be preempted.
 */
int sw_lease_check(const struct sw_jobs *jobs, struct sw_error *e);

/* Fills *actions, which must be zeroed or reused, and is freed with sw_actions_free. */
int sw_lease_decide(struct sw_actions *actions, const struct sw_jobs *jobs,
    const struct sw_settings *settings, struct sw_error *e);

/* Changes the leases to what they are once those actions are carried out at `now`. */
void sw_lease_advance(struct sw_jobs *jobs, double now);

/* Writes the actions and, unless `next` is NULL, advances the leases and writes them there. */
int sw_lease_write(const struct sw_actions *actions, const char *path, struct sw_jobs *jobs,
    const char *next, double now, struct sw_error *e);

void sw_actions_free(struct sw_actions *actions);

#endif
