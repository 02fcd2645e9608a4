#include "report/site.h"

#include <math.h>
#include <stdlib.h>

#include "report/report.h"
#include "slurm-parse/limits.h"
#include "slurm-sched/nodes.h"
#include "slurm-sched/parameters.h"
#include "slurm-sched/steering.h"

/*
 * With SMALL_RELATIVE_TO_TIME, a job of one node has a size of 1 / (nodes * minutes of its limit).
 * This weight gives a job of the median limit about as many points as fair share and age can. It is
 * 0 if the limits do not tell jobs apart.
 */
static double
short_weight(const struct sw_real_jobs *jobs, const struct sw_slurm_config *config)
{
	double *limit_s = sw_alloc(jobs->count, sizeof *limit_s), gpus = 1, weight = 0;
	size_t count = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		gpus = fmax(gpus, jobs->job[i].gpus);
		if (jobs->job[i].limit_s > 0)
			limit_s[count++] = jobs->job[i].limit_s;
	}
	sw_sort_doubles(limit_s, count);
	if (count > 0 && limit_s[0] < limit_s[count - 1])
		weight = sw_report_quantile(limit_s, count, 0.5) / 60 *
		    (config->all_nodes > 0 ? config->all_nodes : gpus) *
		    (config->file == NULL ? SW_ASSUMED_FAIRSHARE_WEIGHT
					  : fmax(1000, config->fairshare + config->age));
	free(limit_s);
	return weight > 0 ? fmin(1e9, pow(10, ceil(log10(weight)))) : 0;
}

/* Where in its interval backfill ran: at the second in which most jobs started after a wait. */
static double
backfill_phase_s(const struct sw_real_jobs *jobs, const struct sw_sched_parameters *p)
{
	size_t seconds =
	    p->bf_interval >= 1 && p->bf_interval <= 86400 ? (size_t)p->bf_interval : 1;
	size_t *starts = sw_alloc(seconds, sizeof *starts), best = 0;

	for (const struct sw_real_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->jct_s - job->run_s > p->batch_sched_delay)
			starts[(size_t)fmod(sw_real_job_start(job), (double)seconds)]++;
	for (size_t s = 0; s < seconds; s++)
		best = starts[s] > starts[best] ? s : best;
	free(starts);
	return (double)best;
}

static void
describe(struct sw_replay_inputs *in, const struct sw_slurm_config *config, const char *limits,
    struct sw_arena *arena)
{
	struct sw_sched_parameters parameters = sw_sched_parameters_of(config);

	in->site.phase_s = backfill_phase_s(&in->jobs, &parameters);
	in->can_be_quicker = parameters.bf_interval > 1 || parameters.batch_sched_delay > 0;
	in->short_weight = short_weight(&in->jobs, config);
	in->weighs_associations = config->assoc > 0;
	in->ignores_raises = config->basic;
	in->unmodelled = sw_sched_unmodelled(
	    limits != NULL && sw_limits_are_enforced(config) ? sw_arena_text(arena, limits) : NULL,
	    config, arena);
	for (size_t n = 0; n < config->nodes; n++)
		in->has_features |=
		    config->node[n].gres != NULL && !sw_slurm_absent(config->node[n].features);
}

/* Returns whether all jobs are of one class. */
static bool
count_without_room(struct sw_replay_inputs *in, const struct sw_slurm_config *config,
    struct sw_qos_list *qos, const struct sw_assoc_limits *assoc)
{
	const struct sw_real_job *first = in->jobs.job;
	bool alike = true;

	sw_qos_classify(qos, config, in->site.same_class);
	in->without_room = 0;
	for (const struct sw_real_job *job = first; job < first + in->jobs.count; job++) {
		in->without_room +=
		    sw_steering_room(config, qos, assoc, job->user, job->qos) < SW_MIN_SWAP_ROOM;
		alike &= sw_qos_class(qos, job->qos, 0) == sw_qos_class(qos, first->qos, 0);
	}
	return alike;
}

/* A higher QOS that nobody has used would hide what the planner can do. */
static void
choose_classes(struct sw_replay_inputs *in, const struct sw_slurm_config *config,
    struct sw_qos_list *qos, const struct sw_assoc_limits *assoc)
{
	if (!count_without_room(in, config, qos, assoc) || in->without_room == 0 ||
	    in->site.same_class != NULL)
		return;
	in->site.same_class = "ALL";
	in->merged = true;
	count_without_room(in, config, qos, assoc);
}

int
sw_site_read(struct sw_replay_inputs *in, int gpus, const char *path, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_slurm_config config;
	struct sw_qos_list qos = {0};
	struct sw_assoc_limits assoc = {0};
	struct sw_cluster cluster = {0};
	int status = -1;

	if (sw_slurm_config_read(&config, in->site.config, e) == 0 &&
	    sw_qos_read(&qos, in->site.qos, e) == 0 &&
	    sw_assoc_limits_read(
		&assoc, in->site.assoc, sw_slurm_config_value(&config, "ClusterName"), e) == 0 &&
	    sw_nodes_of_config(&cluster, &config, e) == 0) {
		describe(in, &config,
		    assoc.unmodelled != NULL
			? sw_list_append(qos.unmodelled, ", ", assoc.unmodelled, arena)
			: qos.unmodelled,
		    arena);
		choose_classes(in, &config, &qos, &assoc);
		status = cluster.up > 0 && (gpus == 0 || gpus == cluster.up);
		in->gpus_not_up = status == 1 ? cluster.gpus - cluster.up : 0;
	}
	if (status == 1 && sw_cluster_write(&cluster, path, e) == -1)
		status = -1;
	sw_cluster_free(&cluster);
	sw_assoc_limits_free(&assoc);
	sw_qos_free(&qos);
	sw_slurm_config_free(&config);
	return status;
}
