/* Kinds of job, and when they change batch size, for sw-gen and sw-import. See sw-catalog(5). */
#ifndef SW_GEN_CATALOG_H
#define SW_GEN_CATALOG_H

#include "model/job.h"

/* A row of the catalog. Only `profile` is keyed by batch size; the other lists as in the manual. */
struct sw_job_kind {
	const char *model;
	double weight;
	struct sw_pairs gangs, speedup, profile, sizes, critical, doublings;
	double min_s, warmup;
	double mode_weight[3]; /* static, accordion, gns */

	const char *speeds;

	/* Fleets */
	const char *types;
	struct sw_pairs shapes; /* thousandths of a CPU to MiB */
	int pod_gpus;           /* or -1, if `gangs` gives the GPUs */
	int min_pods, max_pods, priority_class;
	bool preemptible, allow_partial, same_rack;
	int spread, max_skew, spread_rule;
	double spread_share, machines, pods_per_node;
};

struct sw_catalog {
	struct sw_job_kind *kind;
	size_t count;
	struct sw_arena arena;
};

/* The files of examples/catalogs, which the build compiles in. Ends with a NULL name. */
extern const struct sw_builtin_catalog {
	const char *name;
	const unsigned char *text;
} sw_builtin_catalogs[];

/* Reads a built-in catalog or a file. Release it with sw_catalog_free, even after a failure. */
int sw_catalog_read(struct sw_catalog *catalog, const char *name, struct sw_error *e);

/* Checks that a job can be drawn from the row. A failure gives column and cause. */
int sw_catalog_check(const struct sw_job_kind *a, struct sw_error *e);

/* Whether any row uses the fleet columns of sw-catalog(5). */
bool sw_catalog_is_fleet(const struct sw_catalog *catalog);

void sw_catalog_free(struct sw_catalog *catalog);

/* The first row of this model that begins with this batch size, or NULL. */
const struct sw_job_kind *sw_catalog_find(
    const struct sw_catalog *catalog, const char *model, int batch);

/* Adds each size that the mode may use, the initial one first, with its epoch time on one GPU. */
void sw_catalog_profile(struct sw_pairs *profile, const struct sw_job_kind *a, enum sw_mode mode);

struct sw_catalog_job {
	enum sw_mode mode;
	int gpus, epochs;
	double stretch; /* multiplies the epochs at which its batch size changes */
	const struct sw_pairs *profile;
};

/* Fills an empty list with the regimes that the job goes through. */
void sw_catalog_regimes(
    struct sw_pairs *regimes, const struct sw_job_kind *a, const struct sw_catalog_job *job);

#endif
