/* How the cluster is configured, from scontrol, and what the caller may do on it. */
#ifndef SW_SLURM_PARSE_SCONTROL_H
#define SW_SLURM_PARSE_SCONTROL_H

#include <stdbool.h>

#include "base/memory.h"
#include "base/names.h"

/* A zeroed site has no parameters. */
struct sw_scontrol {
	const char **value;
	size_t count, room;
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills *site; release it with sw_scontrol_free, even after a failure. */
int sw_scontrol_ask(struct sw_scontrol *site, double timeout_s, struct sw_error *e);

/* A parameter, by its name in `scontrol show config`. It is empty if there is none. */
const char *sw_scontrol_value(const struct sw_scontrol *site, const char *name);

/* The number with which it begins, or 0. */
double sw_scontrol_number(const struct sw_scontrol *site, const char *name);

/* Whether it holds this text. */
bool sw_scontrol_says(const struct sw_scontrol *site, const char *name, const char *text);

/* Whether there is a database for sacct and sshare to read. */
bool sw_scontrol_accounts(const struct sw_scontrol *site);

/* Sets whether the caller has at least an Operator's rights. */
int sw_scontrol_operator(
    const struct sw_scontrol *site, bool *yes, double timeout_s, struct sw_error *e);

/* Fails if PrivateData hides this from the caller, who would take their own part for the whole. */
int sw_scontrol_reveals(
    const struct sw_scontrol *site, const char *what, double timeout_s, struct sw_error *e);

/* The same for the jobs in the database, which has a PrivateData of its own. */
int sw_scontrol_reveals_runs(const struct sw_scontrol *site, double timeout_s, struct sw_error *e);

void sw_scontrol_free(struct sw_scontrol *site);

#endif
