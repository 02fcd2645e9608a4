#include "slurm-sched/steering.h"

#include <math.h>

#include "os/files.h"
#include "table/rows.h"

const char *const sw_steering_words[] = {"ordered", "raised", "start", "requeued", NULL};

struct sw_steering_event *
sw_steering_read(const char *path, size_t *count, struct sw_arena *arena, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("time", SW_TIME, struct sw_steering_event, time), 0, SW_MAX_SECONDS},
	    {SW_FIELD("job", SW_NAME, struct sw_steering_event, job)},
	    {SW_FIELD("event", SW_WORD, struct sw_steering_event, event),
		.words = sw_steering_words},
	    {0}};
	static const struct sw_table table = {.fields = fields,
	    .required = "time job event",
	    .strict = true,
	    .size = sizeof(struct sw_steering_event)};

	return sw_rows_read(&table, sw_files_optional(path), count, arena, e);
}

/* Each factor lies between 0 and 1, unless a NO_NORMAL flag leaves it without a bound. */
double
sw_steering_spread(const struct sw_slurm_config *c)
{
	double tres = 0;

	for (int i = 0; i < c->tres.count; i++)
		tres += fabs(c->tres.item[i].value);
	if ((c->flags & SW_RAW_ASSOC && c->assoc > 0) || (c->flags & SW_RAW_TRES && tres > 0) ||
	    (c->flags & SW_RAW_PARTITION && c->partition_weight > 0))
		return INFINITY;
	return c->age + c->assoc + c->fairshare + c->size + c->partition_weight + tres;
}

/* One point less, since of two equal priorities Slurm takes the older job. */
double
sw_steering_room_in(const struct sw_slurm_config *conf, double gap)
{
	return isinf(gap) ? INFINITY : fmax(0, floor(gap - sw_steering_spread(conf)) - 1);
}

double
sw_steering_room(const struct sw_slurm_config *conf, const struct sw_qos_list *list,
    const struct sw_assoc_limits *assoc, const char *user, const char *names)
{
	if (list->levels <= 1)
		return INFINITY;

	const char *usable = sw_assoc_usable_qos(assoc, conf, user);
	double gap = INFINITY;

	for (const struct sw_qos *q = list->qos; q < list->qos + list->index.count; q++)
		if (usable == NULL || sw_list_has(usable, q->name) ||
		    sw_list_has(names != NULL ? names : "normal", q->name))
			gap = fmin(gap, q->gap);
	return sw_steering_room_in(conf, gap);
}

/*
 * The plan fills the gap before an overdue job by forecasts, which may be wrong. With that job
 * first, Slurm fills the gap by time limits, which hold.
 */
static bool
is_overdue(const struct sw_planned_job *p)
{
	return p->job->overdue >= 1 && p->job->plan.rank > 0;
}

static int
by_urgency(const void *pa, const void *pb)
{
	const struct sw_planned_job *a = pa, *b = pb;

	if (a->job->priority_class != b->job->priority_class)
		return a->job->priority_class < b->job->priority_class ? 1 : -1;
	if (is_overdue(a) != is_overdue(b))
		return is_overdue(b) ? 1 : -1;
	if (a->starts != b->starts && !is_overdue(a))
		return b->starts ? 1 : -1;
	return sw_job_rank_order(a->job, b->job);
}

void
sw_steering_sort(struct sw_planned_job *order, size_t count)
{
	sw_sort(order, count, sizeof *order, by_urgency);
}

/*
 * The plan may free GPUs on other nodes than Slurm would give to the preemptor. A job that it ranks
 * below the preemptor is then stopped instead. A later round swaps that job back in.
 */
static bool
may_substitute(const struct sw_swap *s, const struct sw_job *job, const struct sw_job *preemptor)
{
	return job->lease->state == SW_RUNNING && job->plan.rank > preemptor->plan.rank &&
	    job->lease->since + s->min_lease_s <= s->now;
}

/* Lists the candidates, from least to most expendable, and counts their resources as free. */
static int
release_candidates(
    const struct sw_swap *s, const struct sw_job *preemptor, const struct sw_job **candidate)
{
	int count = 0;

	for (int stops = 0; stops <= 1; stops++)
		for (const struct sw_planned_job *p = s->order; p < s->order + s->count; p++)
			if (p->stops == stops && p->job->preemptible &&
			    p->job->priority_class <= preemptor->priority_class &&
			    (stops || may_substitute(s, p->job, preemptor)) &&
			    s->may_stop(s->context, p->job)) {
				candidate[count++] = p->job;
				s->release(s->context, p->job, 1);
			}
	return count;
}

int
sw_steering_victims(
    const struct sw_swap *s, const struct sw_job *preemptor, const struct sw_job **victim)
{
	if (s->fits(s->context))
		return 0;

	int candidates = release_candidates(s, preemptor, victim), count = 0;
	bool possible = candidates > 0 && s->fits(s->context);

	for (int i = 0; i < candidates; i++) {
		s->release(s->context, victim[i], -1);
		if (possible && !s->fits(s->context)) {
			s->release(s->context, victim[i], 1);
			victim[count++] = victim[i];
		}
	}
	for (int i = 0; i < count; i++)
		s->release(s->context, victim[i], -1);
	return possible ? count : -1;
}
