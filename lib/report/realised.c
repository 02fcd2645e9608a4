#include "report/realised.h"

#include <math.h>
#include <stdlib.h>

#include "report/sentences.h"

/* The level stays in its file when the rounds stop, so no period lasts beyond the last event. */
static bool
waited_in_period(const struct sw_steering_log *log, double round_s, double submit, double start)
{
	double last = log->events > 0 ? log->event[log->events - 1].time + round_s : -INFINITY;

	for (size_t k = 0; k < log->periods; k++)
		if (start >= log->period[k].from && submit < fmin(log->period[k].to, last))
			return true;
	return false;
}

int
sw_realised_mark(struct sw_comparison *c, const struct sw_steering_log *log, struct sw_error *e)
{
	struct sw_real_jobs *jobs = &c->in.jobs;
	bool *planned = sw_alloc(jobs->count, sizeof *planned), any = false;
	double round_s = c->in.planner.round_s, origin = jobs->origin;

	for (struct sw_real_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		job->steering = waited_in_period(log, round_s, origin + job->submit,
				    origin + sw_real_job_start(job))
		    ? SW_LEFT_ALONE
		    : SW_OTHER_PERIOD;
	for (size_t k = 0; k < log->events; k++) {
		size_t i = sw_index_find(&jobs->index, log->event[k].job);
		struct sw_real_job *job = i != SW_NONE ? &jobs->job[i] : NULL;
		double time = log->event[k].time - origin;

		/* Slurm uses an id again, so the event must lie in the job's life. */
		if (job == NULL || time < job->submit - round_s || time > job->submit + job->jct_s)
			continue;
		if (log->event[k].event != SW_START_PLANNED) {
			job->steering = SW_STEERED;
			any = true;
		} else if (!planned[i] && job->starts == 1) {
			planned[i] = true;
			c->planned_starts++;
			c->timely_starts += sw_real_job_start(job) <= time + round_s;
		}
	}
	free(planned);
	return any
	    ? 0
	    : sw_fail(e,
		  "no job of the dump was steered: it is of another cluster or time, or no job waited for its turn");
}

/* The jobs that stand so to the period, or NULL if there are none. */
static const struct sw_job_group *
steering_group(const struct sw_page *p, enum sw_job_steering steering)
{
	for (const struct sw_job_group *g = p->c->group[SW_STEERING]; g->name != NULL; g++)
		if (g->name == sw_steering_names[steering])
			return g;
	return NULL;
}

static double
miss_s(const struct sw_job_group *g, int run)
{
	return fabs(sw_group_wait_s(g, run) - sw_group_wait_s(g, SW_RUN_REAL));
}

/* The worse of the two checks that there are: Slurm's run before the period, and ours within it. */
static double
error_s(const struct sw_page *p, const struct sw_job_group *all)
{
	const struct sw_job_group *other = steering_group(p, SW_OTHER_PERIOD);

	if (other == NULL || other->jobs < all->jobs / 4)
		return miss_s(all, SW_RUN_ADVISORY);
	return fmax(miss_s(all, SW_RUN_ADVISORY),
	    miss_s(other, SW_RUN_SLURM) * sw_group_wait_s(all, SW_RUN_SLURM) /
		fmax(1, sw_group_wait_s(other, SW_RUN_SLURM)));
}

static enum sw_verdict
verdict_of(const struct sw_job_group *g, double margin_s)
{
	struct sw_repeat_range slurm_s = g->run[SW_RUN_SLURM].avg_wait_s;
	double real_s = sw_group_wait_s(g, SW_RUN_REAL);

	if (sw_is_longer(real_s, slurm_s.high, margin_s))
		return SW_LOSES;
	return sw_is_longer(slurm_s.low, real_s, margin_s) ? SW_GAINS : SW_SAME;
}

static void
put_conclusion(struct sw_page *p, const struct sw_job_group *all)
{
	static const char *const effect[SW_VERDICTS] = {[SW_SAME] = "made no clear change to",
	    [SW_GAINS] = "shortened",
	    [SW_LOSES] = "lengthened"};
	struct sw_repeat_range range = all->run[SW_RUN_SLURM].avg_wait_s;
	double slurm_s = sw_group_wait_s(all, SW_RUN_SLURM);
	double chance_s = fmax(range.high - slurm_s, slurm_s - range.low);
	struct sw_short_list losers = {0};

	sw_writef(&p->w, "Steering %s the average wait: %s, give or take %s.",
	    effect[verdict_of(all, error_s(p, all))], sw_say_effect(p, all, SW_RUN_REAL),
	    sw_say_duration(p, fmax(chance_s, error_s(p, all))));
	for (int kind = SW_WIDTHS; kind < SW_STEERING; kind++)
		for (const struct sw_job_group *g = p->c->group[kind]; g->name != NULL; g++)
			if (verdict_of(g, sw_compare_margin_s(p->c)) == SW_LOSES)
				sw_say_item(p, &losers, ", ", sw_say_group(p, g));
	if (losers.count > 0)
		sw_writef(&p->w, " These waited longer: %s.", losers.text);
	sw_writef(&p->w, "\n");
}

static void
put_period(struct sw_page *p, const struct sw_job_group *all)
{
	const struct sw_comparison *c = p->c;
	const struct sw_job_group *steered = steering_group(p, SW_STEERED);

	sw_writef(&p->w,
	    "The steered period had %s. They were replayed under Slurm alone on %s, and each change "
	    "here is from that replay to what happened. Weighted by GPUs, the wait went %s.",
	    sw_say_count(p, all->jobs, "job"), sw_say_count(p, c->cluster->gpus, "GPU"),
	    sw_say_change(p, all->run[SW_RUN_SLURM].metrics.gpu_wait_s,
		all->run[SW_RUN_REAL].metrics.gpu_wait_s));
	if (steered != NULL)
		sw_writef(&p->w, " The planner steered %.0f of them, whose wait went %s.",
		    steered->jobs, sw_say_effect(p, steered, SW_RUN_REAL));
	if (c->planned_starts > 0)
		sw_writef(&p->w,
		    " Of %s that the plan started, Slurm started %.0f (%.0f%%) within a round.",
		    sw_say_count(p, c->planned_starts, "job"), c->timely_starts,
		    100 * c->timely_starts / c->planned_starts);
	sw_writef(&p->w, "\n");
}

static void
put_error(struct sw_page *p, const struct sw_job_group *all)
{
	const struct sw_job_group *other = steering_group(p, SW_OTHER_PERIOD);

	sw_writef(&p->w,
	    "The model's error: for the steered period it gives %s at level advisory, where the wait really was %s.",
	    sw_say_duration(p, sw_group_wait_s(all, SW_RUN_ADVISORY)),
	    sw_say_duration(p, sw_group_wait_s(all, SW_RUN_REAL)));
	if (other != NULL)
		sw_writef(&p->w,
		    " For %s outside that period it gives %s under Slurm alone, where the wait really was %s.\n",
		    sw_say_count(p, other->jobs, "job"),
		    sw_say_duration(p, sw_group_wait_s(other, SW_RUN_SLURM)),
		    sw_say_duration(p, sw_group_wait_s(other, SW_RUN_REAL)));
	else
		sw_writef(&p->w,
		    " To check Slurm alone too, take a dump that begins before the steering did.\n");
}

/* The losers come first, so that a long list never hides them. */
static void
put_groups(struct sw_page *p, int kind)
{
	struct sw_short_list list = {0};

	for (int losers = 1; losers >= 0; losers--)
		for (const struct sw_job_group *g = p->c->group[kind]; g->name != NULL; g++)
			if ((verdict_of(g, sw_compare_margin_s(p->c)) == SW_LOSES) == losers)
				sw_say_item(p, &list, "; ",
				    sw_arena_printf(&p->arena, "%s %s", sw_say_group(p, g),
					sw_say_effect(p, g, SW_RUN_REAL)));
	if (list.count > 0)
		sw_writef(&p->w, "By %s: %s.\n", sw_group_kind_words[kind], list.text);
}

int
sw_realised_write(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	const struct sw_job_group *all = &c->cluster->all;
	struct sw_page p = {c, sw_writer_to(path)};

	put_conclusion(&p, all);
	put_period(&p, all);
	put_error(&p, all);
	for (int kind = SW_WIDTHS; kind < SW_STEERING; kind++)
		put_groups(&p, kind);
	sw_say_model(&p);
	sw_arena_free(&p.arena);
	return sw_writer_close(&p.w, e);
}
