#include "exec-slurm/capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/constraints.h"

struct capture_builder {
	struct sw_capture *c;
	struct sw_allocation *allocation;
	struct sw_index pool_cache; /* from a type and partitions to their first row */
	struct sw_constraints constraints;
};

/* What came before a job's present run, or its present wait. */
struct earlier_runs {
	double submit, eligible, start, served_s;
};

static struct earlier_runs
sum_earlier_runs(const struct sw_sacct_runs *runs, const struct sw_slurm_job *job, int restarts)
{
	struct earlier_runs earlier_runs = {job->submit, job->eligible, NAN, 0};
	size_t count;
	const struct sw_sacct_run *run = sw_sacct_runs_of(runs, job->name, &count);
	double until = job->submit;

	/* Slurm reuses ids, so count no more earlier runs than the job has restarts. */
	while (count-- > 0 && restarts > 0) {
		const struct sw_slurm_job *old = &run[count].job;

		if (old->submit >= job->submit)
			continue;
		if (old->uid != job->uid)
			break;
		if (run[count].started) {
			earlier_runs.start = old->start;
			earlier_runs.served_s += fmax(0, fmin(old->end, until) - old->start);
		}
		earlier_runs.submit = until = old->submit;
		earlier_runs.eligible = old->eligible;
		restarts--;
	}
	return earlier_runs;
}

/* The pools that the job can run in, or NULL if that is all of them. */
static const char *
list_pools(struct sw_capture *c, const struct sw_slurm_job *job)
{
	const struct sw_nodes *nodes = &c->slurm.nodes;
	const char *list = NULL;
	bool all = true;

	for (size_t g = 0; g < nodes->gres_count; g++) {
		const char *pool = nodes->gres[g].pool;

		if (sw_nodes_usable_by(nodes, g, job) && !sw_list_has(list, pool))
			list = sw_list_append(list, ",", pool, &c->arena);
	}
	for (size_t g = 0; g < nodes->gres_count; g++)
		all &= sw_list_has(list, nodes->gres[g].pool);
	if (list == NULL)
		return sw_arena_printf(&c->arena, "%s@none", job->type != NULL ? job->type : "gpu");
	return all ? NULL : list;
}

static void
set_types(struct capture_builder *b, struct sw_captured_job *row)
{
	struct sw_capture *c = b->c;
	const struct sw_slurm_job *job = row->source;
	const char *key = sw_arena_printf(
	    &c->arena, "%s,%s", job->type ? job->type : "", job->partition ? job->partition : "");
	const struct sw_captured_job *first =
	    &c->row[sw_index_add(&b->pool_cache, key, (size_t)(row - c->row))];

	row->types = first == row ? list_pools(c, job) : first->types;
}

/* Whether something else than a lack of resources keeps the job of a row waiting. */
static bool
is_stopped(const struct sw_job *job, const char *reason)
{
	return job->held || job->after != NULL ||
	    (reason != NULL && sw_squeue_reason(reason) == SW_REASON_LIMIT);
}

/*
 * Slurm knows when a job became eligible, but not how long a limit has stopped it since. That is
 * added up from capture to capture; with no earlier one, a job that is held has never waited.
 */
static double
held_s(const struct sw_capture *c, const struct sw_captured_job *row,
    const struct earlier_runs *earlier_runs, double used_s)
{
	const struct sw_job *job = &row->job;
	bool stopped = is_stopped(job, row->reason);
	const struct sw_job *old = sw_jobs_find(&c->before, job->name);
	double idle_s = fmax(0, fmin(job->finish, c->now) - job->submit - used_s);
	double known_s = earlier_runs->eligible - job->submit, s;

	if (isnan(known_s))
		known_s = job->outcome == SW_CANCELLED && used_s == 0 ? idle_s : 0;
	if (old == NULL)
		s = stopped ? idle_s : known_s;
	else if (!stopped && known_s > old->held_s)
		s = known_s;
	else if (is_stopped(old, sw_jobs_cell(&c->before, old, "slurm_reason")))
		s = old->held_s + c->now - c->before_now;
	else
		s = old->held_s;
	return fmax(0, fmin(s, idle_s));
}

static const char *
format_place(struct sw_capture *c, const struct sw_allocation *allocation)
{
	const struct sw_node_gres *gres = c->slurm.nodes.gres;
	struct sw_text text = {0};

	for (const struct sw_allocated_gpu *s = allocation->gpu;
	     s < allocation->gpu + allocation->count; s++)
		sw_text_addf(
		    &text, "%s%s:%d", text.length > 0 ? "," : "", gres[s->gres].name, s->index);

	const char *place = sw_arena_text(&c->arena, text.data);

	free(text.data);
	return place;
}

static void
set_lease(struct capture_builder *b, struct sw_captured_job *row, double served_s)
{
	struct sw_capture *c = b->c;
	const struct sw_slurm_job *job = row->source;
	const struct sw_allocation *allocation = &b->allocation[job - c->slurm.queue.job];
	const struct sw_node_gres *gres = c->slurm.nodes.gres;
	struct sw_lease *lease = sw_job_edit_lease(&row->job, &c->arena);

	lease->job = job->name;
	lease->served_s = served_s;
	lease->starts = job->restarts;
	if (job->phase == SW_SLURM_PENDING) {
		lease->state = job->restarts > 0 ? SW_SUSPENDED : SW_NO_LEASE;
		return;
	}
	lease->place.text = format_place(c, allocation);
	lease->since = isnan(job->start) ? c->now : fmin(job->start, c->now);
	lease->state = job->phase == SW_SLURM_COMPLETING ? SW_STOPPING : SW_RUNNING;
	lease->starts += lease->state == SW_RUNNING;
	/* The plan cannot place a job on several types of GPU, and so would always preempt it. */
	for (int i = 1; i < allocation->count; i++)
		row->job.preemptible &= strcmp(gres[allocation->gpu[i].gres].pool,
					    gres[allocation->gpu[0].gres].pool) == 0;
	/* It shares GPUs that others hold, as under gang scheduling: there is nothing to plan. */
	if (lease->place.text == NULL && lease->state == SW_RUNNING) {
		lease->state = SW_SUSPENDED;
		row->job.held = true;
	}
}

static void
declare(struct sw_capture *c, struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;
	struct sw_error typo;

	if (sw_declare(&row->job, job->comment, &c->arena, &typo) == -1 &&
	    job->phase != SW_SLURM_ENDED)
		sw_notes_add(&c->notes, job->name, SW_WARNING, "in its comment, %s", typo.text);
	if (row->job.preemptible && !job->requeueable && job->phase != SW_SLURM_ENDED)
		sw_notes_add(&c->notes, job->name, SW_NOTE,
		    "preempt=yes has no effect: that needs a batch job of one part, with --requeue, "
		    "and with no deadline or reservation");
	row->job.preemptible &= job->requeueable && job->phase != SW_SLURM_OCCUPYING;
}

static void
describe_waiting(struct sw_capture *c, struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;

	row->reason = job->reason;
	/* For a held job, StartTime is only the earliest start allowed, and no estimate. */
	if (!is_stopped(&row->job, row->reason) && job->start > 0)
		row->expected_start = row->slurm_start = fmax(job->start, c->now);
	sw_notes_add(&c->notes, job->name, SW_NOTE, "Slurm's reason: %s", row->reason);
}

static struct sw_captured_job *
add_row(struct sw_capture *c, const struct sw_slurm_job *job, double served_s)
{
	struct sw_captured_job *row = SW_PUSH(c->row, c->count, c->room);

	*row = (struct sw_captured_job){.job = sw_job_default,
	    .source = job,
	    .id = job->id,
	    .partition = job->partition,
	    .qos = job->qos,
	    .start = NAN,
	    .slurm_start = NAN,
	    .expected_start = NAN,
	    .backfill_start = NAN};
	row->job.name = job->name;
	row->job.label = sw_slurm_label(job->label, &c->arena);
	row->job.submit = fmin(job->submit, c->now);
	row->job.gpus = job->gpus;
	row->job.user = job->user;
	row->job.account = job->account;
	/* Slurm gives each run the whole limit, and ours counts across runs. */
	if (job->limit_s > 0 && job->limit_s < SW_MAX_SECONDS / 2)
		row->job.limit_s = served_s + job->limit_s;
	return row;
}

/* A row without GPUs has one node, so such a job gets a row for each. */
static int
add_cpu_job(struct sw_capture *c, const struct sw_slurm_job *job, struct sw_error *e)
{
	const struct sw_nodes *nodes = &c->slurm.nodes;
	const struct sw_sinfo_node *const *list =
	    sw_nodes_list(nodes, job->node_list, &c->arena, e);

	if (list == NULL)
		return sw_fail_in(e, "squeue: job %s: NodeList", job->name);
	for (size_t i = 0; list[i] != NULL; i++) {
		const struct sw_sinfo_node *node = list[i];

		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++) {
			struct sw_captured_job *row = add_row(c, job, 0);

			if (list[1] != NULL || node->gres_count > 1)
				row->job.name = sw_arena_printf(
				    &c->arena, "%s@%s", job->name, nodes->gres[g].name);
			row->start = fmin(job->start, c->now);
			row->job.preemptible = false;
			*sw_job_edit_lease(&row->job, &c->arena) =
			    (struct sw_lease){.job = row->job.name,
				.state = SW_RUNNING,
				.place.text = nodes->gres[g].name,
				.since = row->start,
				.starts = 1};
			sw_constraints_set_resources(&c->slurm, job, 1.0 / job->nodes, &row->job);
		}
	}
	return 0;
}

static int
add_job(struct capture_builder *b, const struct sw_slurm_job *job, int restarts, bool started,
    struct sw_error *e)
{
	struct sw_capture *c = b->c;
	struct earlier_runs earlier_runs = sum_earlier_runs(&c->slurm.runs, job, restarts);
	bool ended = job->phase == SW_SLURM_ENDED;
	double end = ended ? fmin(job->end, c->now) : c->now;
	double used_s = earlier_runs.served_s + (started ? fmax(0, end - job->start) : 0);
	struct sw_captured_job *row = add_row(c, job, earlier_runs.served_s);

	row->start = started && isnan(earlier_runs.start) ? job->start : earlier_runs.start;
	row->start = row->start > c->now ? c->now : row->start;
	row->job.submit = fmin(earlier_runs.submit, c->now);
	declare(c, row);
	if (ended) {
		row->job.finish = fmax(end, row->job.submit);
		row->job.outcome = (int)job->outcome;
		row->job.run_s = used_s;
	} else {
		set_types(b, row);
		set_lease(b, row, earlier_runs.served_s);
		if (sw_constraints_set(&b->constraints, row, e) == -1)
			return -1;
	}
	if (job->phase == SW_SLURM_PENDING)
		describe_waiting(c, row);
	row->job.held_s = held_s(c, row, &earlier_runs, used_s);
	return 0;
}

static bool
is_wanted(const struct sw_capture *c, const struct sw_slurm_job *job)
{
	const struct sw_job *old = sw_jobs_find(&c->before, job->name);

	return job->gpus > 0 &&
	    (job->phase != SW_SLURM_ENDED || job->end >= c->since ||
		(old != NULL && isnan(old->finish)));
}

static int
add_queue(struct capture_builder *b, struct sw_error *e)
{
	const struct sw_squeue *q = &b->c->slurm.queue;

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++) {
		bool started = job->phase != SW_SLURM_PENDING && !isnan(job->start) &&
		    (job->phase != SW_SLURM_ENDED || job->node_list != NULL);

		if (is_wanted(b->c, job) && add_job(b, job, job->restarts, started, e) == -1)
			return -1;
		if (job->gpus == 0 && job->phase == SW_SLURM_RUNNING &&
		    add_cpu_job(b->c, job, e) == -1)
			return -1;
	}
	return 0;
}

/* Counts the requeues before the last run. A gap of over a day means that the id was reused. */
static int
count_restarts(const struct sw_sacct_run *run, size_t count)
{
	int restarts = 0;

	while (--count > 0 && !(run[count].job.submit > run[count - 1].job.end + SW_SLURM_PAST_S))
		restarts++;
	return restarts;
}

/* The controller forgets a job some minutes after its end. */
static int
add_forgotten(struct capture_builder *b, struct sw_error *e)
{
	const struct sw_cluster_state *slurm = &b->c->slurm;
	size_t count;

	for (size_t i = 0; i < slurm->runs.count; i += count) {
		const struct sw_sacct_run *run =
		    sw_sacct_runs_of(&slurm->runs, slurm->runs.run[i].job.name, &count);
		const struct sw_sacct_run *last = &run[count - 1];

		if (last->job.phase == SW_SLURM_ENDED && is_wanted(b->c, &last->job) &&
		    sw_squeue_find(&slurm->queue, last->job.name) == NULL &&
		    add_job(b, &last->job, count_restarts(run, count), last->started, e) == -1)
			return -1;
	}
	return 0;
}

int
sw_capture_convert(struct sw_capture *c, struct sw_error *e)
{
	struct sw_cluster_state *slurm = &c->slurm;
	struct capture_builder b = {.c = c, .constraints = {slurm, &c->notes, &c->arena}};

	c->now = isnan(c->now) ? slurm->queue.now : c->now;
	if (sw_allocation_assign(&b.allocation, &slurm->queue, &slurm->nodes, &c->arena, e) == -1 ||
	    sw_capture_reservations(c, e) == -1)
		return -1;
	sw_constraints_begin(&b.constraints);

	int status = add_queue(&b, e) == -1 ? -1 : add_forgotten(&b, e);

	if (status == 0)
		sw_capture_order(c);
	if (status == 0 && c->events != NULL)
		sw_capture_events(c);
	sw_index_free(&b.pool_cache);
	sw_constraints_free(&b.constraints);
	return status;
}

int
sw_capture_make(struct sw_capture *c, const struct sw_exec_config *config, struct sw_error *e)
{
	if (sw_cluster_state_query(&c->slurm, c->since, &c->before, config, e) == -1)
		return -1;
	return sw_capture_convert(c, e);
}

void
sw_capture_free(struct sw_capture *c)
{
	for (size_t i = 0; i < c->count; i++) {
		sw_job_free(&c->row[i].job);
		sw_events_free(&c->row[i].events);
	}
	free(c->row);
	sw_jobs_free(&c->before);
	sw_cluster_state_free(&c->slurm);
	sw_notes_free(&c->notes);
	sw_arena_free(&c->arena);
}
