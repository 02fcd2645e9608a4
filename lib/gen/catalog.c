#include "gen/catalog.h"

#include <math.h>
#include <string.h>

#include "model/jobs.h"
#include "model/trajectory.h"
#include "os/files.h"
#include "os/tmpdir.h"
#include "table/rows.h"

#define COLUMN(name, type, member) SW_FIELD(name, type, struct sw_job_kind, member)

static const struct sw_field fields[] = {
    {COLUMN("model", SW_NAME, model)},
    {COLUMN("weight", SW_REAL, weight), 0, 1e12},
    {COLUMN("gangs", SW_PAIRS, gangs), 0, 1e12},
    {COLUMN("speedup", SW_PAIRS, speedup), 1e-3, 1e6},
    {COLUMN("profile", SW_PAIRS, profile), 1e-3, 1e7},
    {COLUMN("min_s", SW_SECONDS, min_s), 1e-3, SW_MAX_INT},
    {COLUMN("sizes", SW_PAIRS, sizes), 0, 1e12},
    {COLUMN("static", SW_REAL, mode_weight[0]), 0, 1e12},
    {COLUMN("accordion", SW_REAL, mode_weight[1]), 0, 1e12},
    {COLUMN("gns", SW_REAL, mode_weight[2]), 0, 1e12},
    {COLUMN("warmup", SW_REAL, warmup), 0, 1},
    {COLUMN("critical", SW_PAIRS, critical), 1, SW_MAX_INT},
    {COLUMN("doublings", SW_PAIRS, doublings), 1, SW_MAX_INT},
    {COLUMN("speeds", SW_NAME, speeds)},
    {COLUMN("types", SW_NAME, types)},
    {COLUMN("shapes", SW_PAIRS, shapes), 0, 1e9},
    {COLUMN("pod_gpus", SW_INT, pod_gpus), 0, SW_MAX_NODE_GPUS},
    {COLUMN("min_pods", SW_INT, min_pods), 1, 1e5},
    {COLUMN("max_pods", SW_INT, max_pods), 1, 1e5},
    {COLUMN("priority_class", SW_INT, priority_class), -SW_MAX_INT, SW_MAX_INT},
    {COLUMN("preemptible", SW_BOOL, preemptible)},
    {COLUMN("allow_partial", SW_BOOL, allow_partial)},
    {COLUMN("same_rack", SW_BOOL, same_rack)},
    {COLUMN("spread", SW_WORD, spread), .words = sw_spread_words},
    {COLUMN("max_skew", SW_INT, max_skew), 1, SW_MAX_INT},
    {COLUMN("spread_rule", SW_WORD, spread_rule), .words = sw_spread_rule_words},
    {COLUMN("spread_share", SW_REAL, spread_share), 0, 1},
    {COLUMN("machines", SW_REAL, machines), 0, 1e12},
    {COLUMN("pods_per_node", SW_REAL, pods_per_node), 1e-6, 1e6},
    {0},
};

int
sw_catalog_check(const struct sw_job_kind *a, struct sw_error *e)
{
	if (a->gangs.count > 0 && sw_trajectory_epochs(&a->gangs) == 0)
		return sw_fail(e, "gangs: every weight is 0");
	if (sw_trajectory_epochs(&a->sizes) == 0)
		return sw_fail(e, "sizes: every weight is 0");
	for (size_t i = 1; i < a->sizes.count; i++)
		if (a->sizes.pair[i].batch <= a->sizes.pair[i - 1].batch)
			return sw_fail(e, "sizes: the durations must rise");
	for (size_t i = 1; i < a->profile.count; i++)
		if (a->profile.pair[i].batch <= a->profile.pair[i - 1].batch)
			return sw_fail(e, "profile: the batch sizes must rise");
	return 0;
}

bool
sw_catalog_is_fleet(const struct sw_catalog *catalog)
{
	for (const struct sw_job_kind *a = catalog->kind; a < catalog->kind + catalog->count; a++)
		if (a->types != NULL || a->shapes.count > 0 || a->pod_gpus >= 0 ||
		    a->max_pods > 1 || a->priority_class != 0 || !a->preemptible || a->same_rack)
			return true;
	return false;
}

static int
check_row(void *record, size_t line, struct sw_error *e)
{
	struct sw_job_kind *a = record;

	(void)line;
	a->max_pods = a->max_pods == 0 ? a->min_pods : a->max_pods;
	if (isnan(a->spread_share))
		a->spread_share = a->spread != SW_ANYWHERE;
	if (a->max_pods < a->min_pods)
		return sw_fail(e, "max_pods: %d is below min_pods, %d", a->max_pods, a->min_pods);
	if (a->pod_gpus >= 0 && (a->gangs.count > 0 || a->profile.count > 0))
		return sw_fail(e, "pod_gpus: a row has either this, or gangs and a profile");
	if (a->max_pods > 1 && !a->allow_partial && a->pod_gpus < 1)
		return sw_fail(
		    e, "max_pods: a gang needs pod_gpus; for replicas, set allow_partial");
	if (a->spread_share > 0 && a->spread == SW_ANYWHERE)
		return sw_fail(e, "spread: a spread_share needs zone, rack or node here");
	if (a->spread_share > 0 && (!a->allow_partial || a->max_pods < 2))
		return sw_fail(
		    e, "spread: only replicas are spread; set allow_partial and max_pods");

	struct sw_job job = sw_job_default;

	job.speeds.text = a->speeds;
	return sw_jobs_check(&job, e) == -1 ? -1 : sw_catalog_check(record, e);
}

static int
read_file(struct sw_catalog *catalog, const char *path, struct sw_error *e)
{
	static const struct sw_job_kind defaults = {.weight = 1,
	    .min_s = 1,
	    .warmup = NAN,
	    .pod_gpus = -1,
	    .min_pods = 1,
	    .preemptible = true,
	    .spread_share = NAN,
	    .pods_per_node = 1};
	static const struct sw_table table = {.fields = fields,
	    .required = "model sizes",
	    .size = sizeof defaults,
	    .defaults = &defaults,
	    .check = check_row};

	catalog->kind = sw_rows_read(&table, path, &catalog->count, &catalog->arena, e);
	for (size_t i = 0; i < catalog->count; i++)
		if (catalog->kind[i].weight > 0)
			return 0;
	return catalog->kind != NULL ? sw_fail(e, "%s: weight: no row has any", path) : -1;
}

/* A built-in catalog goes through a file, so that it is read exactly as a user's copy would be. */
static int
read_builtin(
    struct sw_catalog *catalog, const struct sw_builtin_catalog *builtin, struct sw_error *e)
{
	struct sw_tmpdir scratch = {0};
	const char *text = (const char *)builtin->text;
	const char *path =
	    sw_tmpdir_open(&scratch, e) == 0 ? sw_tmpdir_path(&scratch, builtin->name) : NULL;
	int status = -1;

	if (path != NULL && sw_files_create(path, 0600, text, strlen(text), e) == 0)
		status = read_file(catalog, path, e);
	sw_tmpdir_remove(&scratch);
	return status;
}

int
sw_catalog_read(struct sw_catalog *catalog, const char *name, struct sw_error *e)
{
	*catalog = (struct sw_catalog){0};
	for (const struct sw_builtin_catalog *b = sw_builtin_catalogs; b->name != NULL; b++)
		if (strcmp(b->name, name) == 0)
			return read_builtin(catalog, b, e);
	return read_file(catalog, name, e);
}

void
sw_catalog_free(struct sw_catalog *catalog)
{
	sw_arena_free(&catalog->arena);
}

const struct sw_job_kind *
sw_catalog_find(const struct sw_catalog *catalog, const char *model, int batch)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct sw_job_kind *a = &catalog->kind[i];

		if (strcmp(a->model, model) == 0 && a->profile.count > 0 &&
		    a->profile.pair[0].batch == batch)
			return a;
	}
	return NULL;
}

void
sw_catalog_profile(struct sw_pairs *profile, const struct sw_job_kind *a, enum sw_mode mode)
{
	for (size_t i = 0; i < a->profile.count; i++)
		if (i == 0 || mode == SW_GNS ||
		    (mode == SW_ACCORDION && !isnan(a->warmup) && i + 1 == a->profile.count))
			sw_pairs_add(profile, a->profile.pair[i].batch, a->profile.pair[i].value);
}

/* Runs at the profile's k-th size up to this epoch. */
static void
run_until(struct sw_pairs *regimes, const struct sw_catalog_job *job, size_t k, double epoch)
{
	sw_trajectory_add(regimes, job->profile->pair[k].batch,
	    fmin(floor(epoch), job->epochs) - sw_trajectory_epochs(regimes));
}

void
sw_catalog_regimes(
    struct sw_pairs *regimes, const struct sw_job_kind *a, const struct sw_catalog_job *job)
{
	size_t k = 0, sizes = job->profile->count;

	if (job->mode == SW_ACCORDION && sizes > 1) {
		run_until(regimes, job, 0, a->warmup * job->stretch * job->epochs + 1);
		for (size_t i = 0; i < a->critical.count; i++) {
			const struct sw_pair *c = &a->critical.pair[i];

			run_until(regimes, job, 1, c->batch - 1);
			run_until(regimes, job, 0, c->batch - 1 + c->value);
		}
		k = 1;
	}
	for (size_t i = 0; job->mode == SW_GNS && i < a->doublings.count && k + 1 < sizes; i++)
		if (a->doublings.pair[i].batch == job->gpus)
			run_until(
			    regimes, job, k++, fmax(1, a->doublings.pair[i].value * job->stretch));
	run_until(regimes, job, k, job->epochs);
}
