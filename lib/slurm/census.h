/* Everything that a capture reads from Slurm. It changes nothing there. */
#ifndef SW_SLURM_CENSUS_H
#define SW_SLURM_CENSUS_H

#include "model/jobs.h"
#include "slurm/nodes.h"
#include "slurm/shares.h"
#include "slurm/site.h"
#include "slurm/stints.h"

enum { SW_SLURM_TIMEOUT_S = 60, SW_SLURM_PAST_S = 86400 };

/* A zeroed census is empty. */
struct sw_census {
	struct sw_site site;
	struct sw_squeue queue;
	struct sw_nodes nodes;
	struct sw_stints runs;
	struct sw_tree shares;
};

/*
 * Fills *census with the queue, and with the jobs that ended after `since` or that `before` has as
 * unfinished; that may be NULL. It fails rather than give a part. Free the census in either case.
 */
int sw_census_ask(struct sw_census *census, double since, const struct sw_jobs *before,
    double timeout_s, struct sw_error *e);

/* Adds the account tree, if Slurm keeps one. */
int sw_census_shares(struct sw_census *census, double timeout_s, struct sw_error *e);

void sw_census_free(struct sw_census *census);

#endif
