#include "report/verdict.h"

#include <math.h>

#define TOO_FAR 2.0       /* the factor between real and simulated waits that voids a comparison */
#define LEAST_CHANGE 0.05 /* of the average wait; less is called no change */
enum { NAMED_USERS = 5 };

/* What the repeats say of a run's average wait, beside Slurm's. */
enum trend { UNCHANGED, UNSURE, SHORTER, LONGER };

struct verdict_writer {
	const struct sw_comparison *c;
	const struct sw_run_summary *run; /* on the history's cluster */
	double real_s, slurm_s;           /* average waits */
	struct sw_writer w;
	struct sw_arena arena;
};

static const char *
counted(struct verdict_writer *v, double count, const char *noun)
{
	return sw_arena_printf(&v->arena, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *
duration(struct verdict_writer *v, double seconds)
{
	seconds = rint(seconds); /* as in the tables, from which the charts are drawn */
	if (seconds < 120)
		return counted(v, seconds, "second");
	if (seconds < 7200)
		return sw_arena_printf(&v->arena, "%.*f minutes", seconds < 600, seconds / 60);
	if (seconds < 3 * 86400)
		return sw_arena_printf(&v->arena, "%.1f hours", seconds / 3600);
	return sw_arena_printf(&v->arena, "%.1f days", seconds / 86400);
}

static bool
is_too_far(const struct verdict_writer *v)
{
	return fabs(v->real_s - v->slurm_s) > v->c->in.planner.round_s &&
	    fmax(v->real_s, v->slurm_s) > TOO_FAR * fmin(v->real_s, v->slurm_s);
}

static enum trend
trend_of(const struct verdict_writer *v, int run)
{
	struct sw_repeat_range change = v->run[run].change_s;

	if (fmax(-change.low, change.high) <= fmax(1, LEAST_CHANGE * v->slurm_s))
		return UNCHANGED;
	return change.high < 0 ? SHORTER : change.low > 0 ? LONGER : UNSURE;
}

static bool
is_within_error(const struct verdict_writer *v, int run)
{
	return fabs(v->run[run].metrics.avg_wait_s - v->slurm_s) < fabs(v->real_s - v->slurm_s);
}

static void
put_conclusion(struct verdict_writer *v)
{
	static const char *const words[] = {[UNCHANGED] = "would hardly change waits",
	    [UNSURE] = "has no clear effect",
	    [SHORTER] = "shorten waits",
	    [LONGER] = "lengthen waits"};
	static const int runs[] = {SW_RUN_ADVISORY, SW_RUN_PREEMPT_ALL};

	for (size_t i = 0; i < SW_COUNT(runs); i++) {
		enum trend trend = trend_of(v, runs[i]);
		bool sure = v->c->repeats > 1 && !is_within_error(v, runs[i]);

		sw_writef(&v->w, "%s %s%s.",
		    i == 0 ? "Reordering the queue" : " Letting every job be preempted too",
		    trend < SHORTER ? ""
			: sure      ? "would "
				    : "might ",
		    words[trend]);
	}
	sw_writef(&v->w, "\n");
}

static void
put_history(struct verdict_writer *v)
{
	const struct sw_metrics *real = &v->run[SW_RUN_REAL].metrics;

	sw_writef(&v->w,
	    "The history has %s of %s over %s, replayed on %s. Jobs really waited %s on average, "
	    "and %s under the simulated Slurm.",
	    counted(v, real->jobs - real->unfinished, "job"),
	    counted(v, (double)v->c->users, "user"), duration(v, real->makespan_s),
	    counted(v, v->c->cluster->gpus, "GPU"), duration(v, v->real_s),
	    duration(v, v->slurm_s));
	if (real->unfinished > 0)
		sw_writef(&v->w, " That leaves out %s that the cluster cannot hold.",
		    counted(v, real->unfinished, "job"));
	if (is_too_far(v))
		sw_writef(&v->w,
		    " Check the cluster's size, Slurm's configuration and the account tree. Limits, "
		    "reservations and outages also make real waits longer than simulated ones.");
	else if (v->c->repeats > 1)
		sw_writef(&v->w,
		    " It was replayed %d times, with submissions moved by up to %s, to tell a real "
		    "change from chance.",
		    v->c->repeats, duration(v, v->c->in.planner.round_s));
	else
		sw_writef(&v->w, " It was replayed only once, so a change may be chance.");
	sw_writef(&v->w, "\n");
}

static void
put_certainty(struct verdict_writer *v, int run, enum trend trend)
{
	struct sw_repeat_range change = v->run[run].change_s;

	if (trend == UNSURE)
		sw_writef(&v->w, " That may be chance: the replays range from %s less to %s more.",
		    duration(v, fabs(change.low)), duration(v, change.high));
	else if (v->c->repeats > 1)
		sw_writef(&v->w, " It %s in every replay, by between %s and %s.",
		    trend == SHORTER ? "fell" : "rose",
		    duration(v, fmin(fabs(change.low), fabs(change.high))),
		    duration(v, fmax(fabs(change.low), fabs(change.high))));
	if (trend != UNSURE && is_within_error(v, run))
		sw_writef(&v->w, " But the change is smaller than the simulator's error.");
}

static bool
mostly(const struct verdict_writer *v, size_t user, int run, enum sw_verdict verdict)
{
	return 2 * v->c->user[user].repeats[run][verdict] > v->c->repeats;
}

static void
put_users(struct verdict_writer *v, int run)
{
	size_t gain = 0, lose = 0, named = 0;

	for (size_t i = 0; i < v->c->users; i++) {
		gain += mostly(v, i, run, SW_GAINS);
		lose += mostly(v, i, run, SW_LOSES);
	}
	if (gain + lose == 0) {
		sw_writef(&v->w, " No user would clearly gain or lose.");
		return;
	}
	sw_writef(
	    &v->w, " %s would wait less", gain > 0 ? counted(v, (double)gain, "user") : "No user");
	if (lose == 0)
		sw_writef(&v->w, ", and none longer");
	else
		sw_writef(&v->w, ". The typical or the longest waits would grow for %s",
		    counted(v, (double)lose, "user"));
	for (size_t i = 0; i < v->c->users && named < NAMED_USERS; i++)
		if (mostly(v, i, run, SW_LOSES))
			sw_writef(&v->w, "%s%s", named++ == 0 ? ": " : ", ", v->c->user[i].name);
	sw_writef(&v->w, "%s.", named < lose ? " and others" : "");
}

static void
put_run(struct verdict_writer *v, int run, const char *condition)
{
	const struct sw_metrics *m = &v->run[run].metrics;
	enum trend trend = trend_of(v, run);

	if (trend == UNCHANGED) {
		sw_writef(&v->w, "%s, the average wait would stay at about %s.", condition,
		    duration(v, m->avg_wait_s));
	} else {
		sw_writef(&v->w, "%s, the average wait would go from %s to %s", condition,
		    duration(v, v->slurm_s), duration(v, m->avg_wait_s));
		if (v->slurm_s >= 1)
			sw_writef(&v->w, " (%+.0f%%)", 100 * (m->avg_wait_s / v->slurm_s - 1));
		sw_writef(&v->w, ".");
		put_certainty(v, run, trend);
	}
	put_users(v, run);
	if (m->restarts > 0)
		sw_writef(&v->w, " This takes %s of %s.", counted(v, m->restarts, "restart"),
		    duration(v, v->c->in.planner.restart_s));
	sw_writef(&v->w, "\n");
}

static void
put_capacity(struct verdict_writer *v)
{
	const struct sw_comparison *c = v->c;
	bool typed = false, requested = false;

	sw_writef(&v->w, "Under Slurm alone, the average wait would be");
	for (size_t k = 1; k < c->clusters; k++) {
		const struct sw_metrics *m = &c->cluster[k].run[SW_RUN_SLURM].metrics;

		sw_writef(&v->w, "%s %s on %s", k > 1 ? ";" : "",
		    isnan(m->avg_wait_s) ? "unknown" : duration(v, m->avg_wait_s),
		    k == 1 ? "the present cluster" : c->cluster[k].name);
		if (m->unfinished > 0)
			sw_writef(
			    &v->w, ", which cannot hold %s", counted(v, m->unfinished, "job"));
	}
	for (size_t i = 0; i < c->in.jobs.count; i++) {
		typed |= c->in.jobs.job[i].type != NULL;
		requested |= c->in.jobs.job[i].requested_type != NULL;
	}
	sw_writef(&v->w, ".%s\n",
	    requested ? " Here a job may use any type of GPU, unless it asked for one by name."
		: typed
		? " Here every job may use any type of GPU, since no ReqTRES in the dump names one."
		: "");
}

int
sw_verdict_write(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	struct verdict_writer v = {.c = c,
	    .run = c->cluster->run,
	    .real_s = c->cluster->run[SW_RUN_REAL].metrics.avg_wait_s,
	    .slurm_s = c->cluster->run[SW_RUN_SLURM].metrics.avg_wait_s};

	if (sw_writer_open(&v.w, path, e) == -1)
		return -1;
	if (is_too_far(&v)) {
		sw_writef(&v.w,
		    "This history cannot tell: the simulated Slurm is too far from what happened.\n");
		put_history(&v);
	} else {
		put_conclusion(&v);
		put_history(&v);
		put_run(&v, SW_RUN_ADVISORY, "At level advisory, which only reorders the queue");
		put_run(&v, SW_RUN_PREEMPT_SOME, "If a quarter of the jobs may also be preempted");
		put_run(&v, SW_RUN_PREEMPT_ALL, "If all jobs may be preempted");
		if (c->clusters > 1)
			put_capacity(&v);
	}
	sw_arena_free(&v.arena);
	return sw_writer_close(&v.w, e);
}
