/* How the cluster is configured, from scontrol, and what the caller may do on it. */
#ifndef SW_SLURM_SITE_H
#define SW_SLURM_SITE_H

#include <stdbool.h>

#include "base/memory.h"
#include "base/names.h"

/* A zeroed site has no parameters. */
struct sw_site {
	const char **value;
	size_t count, room;
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills *site; release it with sw_site_free, even after a failure. */
int sw_site_ask(struct sw_site *site, double timeout_s, struct sw_error *e);

/* A parameter, by its name in `scontrol show config`. It is empty if there is none. */
const char *sw_site_value(const struct sw_site *site, const char *name);

/* The number with which it begins, or 0. */
double sw_site_number(const struct sw_site *site, const char *name);

/* Whether it holds this text. */
bool sw_site_says(const struct sw_site *site, const char *name, const char *text);

/* Whether there is a database for sacct and sshare to read. */
bool sw_site_accounts(const struct sw_site *site);

/* Sets whether the caller has at least an Operator's rights. */
int sw_site_operator(const struct sw_site *site, bool *yes, double timeout_s, struct sw_error *e);

/* Fails if PrivateData hides this from the caller, who would take their own part for the whole. */
int sw_site_reveals(
    const struct sw_site *site, const char *what, double timeout_s, struct sw_error *e);

/* The same for the jobs in the database, which has a PrivateData of its own. */
int sw_site_reveals_runs(const struct sw_site *site, double timeout_s, struct sw_error *e);

void sw_site_free(struct sw_site *site);

#endif
