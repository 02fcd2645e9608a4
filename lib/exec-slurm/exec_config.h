/* What the admin lets the planner do on Slurm: executor.tsv of sw-exec-slurm(1). */
#ifndef SW_EXEC_SLURM_EXEC_CONFIG_H
#define SW_EXEC_SLURM_EXEC_CONFIG_H

#include "round/levels.h"
#include "slurm-parse/squeue.h"

/* Anybody may add an event file, but neither list nor remove those of others. */
enum { SW_EVENTS_MODE = 01733 };

struct sw_exec_config {
	int level; /* enum sw_level */
	int site_factor;
	const char *partitions, *accounts; /* lists, or ALL */
	const char *same_class;            /* QOS whose priorities do not keep them apart */
	bool fair_share;
	const char *events;
	double call_timeout_s, start_timeout_s;
};

extern const struct sw_field sw_exec_config_fields[];
extern const struct sw_exec_config sw_exec_config_default;

/* Its text lives until the state is closed. */
int sw_exec_config_read(struct sw_exec_config *config, struct sw_state *state, struct sw_error *e);

/* Also makes the folder of event files, unless it is there. */
int sw_exec_config_write(
    const struct sw_exec_config *config, struct sw_state *state, struct sw_error *e);

/* The path of that folder. */
const char *sw_exec_config_events(const struct sw_exec_config *config, struct sw_state *state);

/* Whether a list of partitions or accounts is other than ALL. */
bool sw_exec_config_restricts(const char *list);

/* Whether the planner may act on this job at all. */
bool sw_exec_config_covers(const struct sw_exec_config *config, const struct sw_slurm_job *job);

#endif
