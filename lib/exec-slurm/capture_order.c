/* Where Slurm's own order of the waiting jobs is not the plan's. See sw-capture(1). */
#include "exec-slurm/capture.h"

#include <math.h>
#include <stdlib.h>

/* The waiting jobs that have the same QOS, partitions and types of GPU. */
struct job_kind {
	const struct sw_captured_job *first, *last; /* by Slurm's priority */
	int level;                                  /* of the QOS */
};

static bool
awaits_its_turn(const struct sw_capture *c, const struct sw_captured_job *row)
{
	return !row->job.held && sw_squeue_awaits_turn(&c->slurm.queue, row->source);
}

static bool
want_same_gpus(const struct sw_captured_job *a, const struct sw_captured_job *b)
{
	return a->types == NULL || b->types == NULL || sw_lists_overlap(a->types, b->types);
}

static size_t
list_kinds(struct sw_capture *c, struct job_kind *kind)
{
	struct sw_index index = {0};
	size_t count = 0;

	for (const struct sw_captured_job *row = c->row; row < c->row + c->count; row++) {
		if (!awaits_its_turn(c, row))
			continue;

		const char *key = sw_arena_printf(&c->arena, "%s|%s|%s", row->qos ? row->qos : "",
		    row->partition ? row->partition : "", row->types ? row->types : "");
		struct job_kind *k = &kind[sw_index_add(&index, key, count)];

		if (k == &kind[count])
			kind[count++] =
			    (struct job_kind){row, row, sw_qos_class(&c->slurm.qos, row->qos, 0)};
		if (row->source->priority > k->first->source->priority)
			k->first = row;
		if (row->source->priority < k->last->source->priority)
			k->last = row;
	}
	sw_index_free(&index);
	return count;
}

/* The plan's classes are strict, but for Slurm the QOS may be one weight among others. */
static void
find_crossed_classes(struct sw_capture *c)
{
	const struct sw_cluster_state *slurm = &c->slurm;
	struct job_kind *kind = sw_alloc(c->count, sizeof *kind);
	size_t kinds = list_kinds(c, kind);

	for (struct sw_captured_job *row = c->row; row < c->row + c->count; row++) {
		if (!awaits_its_turn(c, row))
			continue;

		int level = sw_qos_class(&slurm->qos, row->qos, 0);

		for (const struct job_kind *k = kind; k < kind + kinds && row->unmodelled == NULL;
		     k++) {
			const struct sw_captured_job *other = k->level < level ? k->first : k->last;
			double lead = row->source->priority - other->source->priority;

			if (lead * (level - k->level) < 0 && want_same_gpus(row, other) &&
			    sw_priority_decides(&slurm->nodes, &slurm->qos, &slurm->conf,
				row->source, other->source))
				row->unmodelled = lead < 0
				    ? "its priority is below that of a job of a lower class"
				    : "its priority is above that of a job of a higher class";
		}
	}
	free(kind);
}

static bool
is_ahead(const struct sw_captured_job *a, const struct sw_captured_job *b)
{
	return a->job.priority_class != b->job.priority_class
	    ? a->job.priority_class > b->job.priority_class
	    : a->source->priority > b->source->priority;
}

/*
 * Slurm backfills by time limits and the plan by forecasts, so Slurm finds gaps that the plan does
 * not see. It has estimates for a few hundred jobs at most.
 */
static void
find_backfilled(struct sw_capture *c)
{
	size_t *estimated = sw_alloc(c->count, sizeof *estimated), count = 0;

	for (size_t i = 0; i < c->count; i++)
		if (!isnan(c->row[i].expected_start))
			estimated[count++] = i;
	for (size_t i = 0; i < count; i++) {
		struct sw_captured_job *row = &c->row[estimated[i]];

		for (size_t k = 0; k < count && isnan(row->backfill_start); k++) {
			const struct sw_captured_job *other = &c->row[estimated[k]];

			if (other->expected_start > row->expected_start && is_ahead(other, row) &&
			    want_same_gpus(row, other))
				row->backfill_start = row->expected_start;
		}
	}
	free(estimated);
}

void
sw_capture_order(struct sw_capture *c)
{
	if (c->slurm.qos.levels > 1)
		find_crossed_classes(c);
	find_backfilled(c);
}
