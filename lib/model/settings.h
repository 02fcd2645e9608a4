/*
 * Everything that tunes a decision. Each setting is a long option of the stages that use it and a
 * key of settings.tsv, with one meaning and one default everywhere. See sw-settings(5).
 */
#ifndef SW_MODEL_SETTINGS_H
#define SW_MODEL_SETTINGS_H

#include <stdint.h>

#include "table/field.h"

enum { SW_FORMAT = 2, SW_MAX_WINDOW = 500 };

/* Sets of stages, for their settings and their columns. SW_INPUT is the user's jobs table. */
enum sw_stage {
	SW_INPUT = 1 << 0,
	SW_PREDICT = 1 << 1,
	SW_ESTIMATE = 1 << 2,
	SW_BUDGET = 1 << 3, /* runs only if there are accounts */
	SW_SOLVE = 1 << 4,
	SW_PLACE = 1 << 5,
	SW_LEASE = 1 << 6,
	SW_PIPELINE = SW_PREDICT | SW_ESTIMATE | SW_BUDGET | SW_SOLVE | SW_PLACE | SW_LEASE,
};

enum sw_rule { SW_RESTATEMENT, SW_BAYES, SW_GREEDY, SW_AGNOSTIC, SW_ORACLE };
enum sw_objective_name { SW_SHOCKWAVE, SW_PAPER };
enum sw_replan { SW_REACTIVE, SW_LAZY };
enum sw_solver { SW_SOLVER_AUTO, SW_SOLVER_PRICE, SW_SOLVER_GLPK };

struct sw_settings {
	double now; /* NAN until given */

	int rule; /* enum sw_rule */
	bool learn;
	double guess_s, noise;
	int seed;

	double wait_target_s;

	double half_life_s;

	double round_s, restart_s, min_lease_s;
	int window;
	int objective; /* enum sw_objective_name */
	int replan;    /* enum sw_replan */
	bool guard;
	double k, lambda;
	int solver; /* enum sw_solver */
	double gap, effort, time_limit_s;

	bool repack;

	bool lapse_missing;

	uint64_t given; /* a bit for each setting that was given: the first to give it wins */
};

struct sw_setting {
	unsigned stages; /* those that use it */
	struct sw_field field;
};

/* Ends with a setting whose name is NULL. */
extern const struct sw_setting sw_setting_list[];
extern const struct sw_settings sw_settings_default;

/* The setting with this name, or NULL. */
const struct sw_setting *sw_setting_find(const char *name);

/* Sets a value that no settings file will then override, as an option does. */
int sw_settings_give(struct sw_settings *settings, const struct sw_setting *setting,
    const char *text, struct sw_error *e);

bool sw_settings_given(const struct sw_settings *settings, const char *name);

/* Reads a settings table. Values that were already given are kept. */
int sw_settings_read(struct sw_settings *settings, const char *path, struct sw_error *e);

/* Writes every setting, so that a replay does not depend on the defaults of its release. */
int sw_settings_write(const struct sw_settings *settings, const char *path, struct sw_error *e);

/* Writes only the keys that `wanted` accepts. It is asked about "format" too. */
int sw_settings_write_some(const struct sw_settings *settings,
    bool (*wanted)(const struct sw_settings *, const char *key), const char *path,
    struct sw_error *e);

#endif
