#include "report/verdict.h"

#include <math.h>
#include <string.h>

#include "slurm-parse/values.h"

#define TOO_FAR 2.0       /* the factor between real and simulated waits that voids a comparison */
#define LEAST_CHANGE 0.05 /* of the average wait; less is called no change */
#define ERROR_MARGIN                                                                               \
	2.0 /* a change is sure only if it is this many times the simulator's error                \
	     */
enum { NAMED_USERS = 5 };

/* What the repeats say of a run's average wait, beside Slurm's. */
enum trend { UNCHANGED, UNSURE, SHORTER, LONGER };

/* How a user loses. */
enum loss { ON_AVERAGE, IN_SOME_JOBS, IN_OTHER_REPLAYS, NO_LOSS };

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

/* sw-plot rounds its labels in the same way. */
static const char *
duration(struct verdict_writer *v, double seconds)
{
	static const struct {
		double from_s, unit_s;
		const char *word;
	} units[] = {{3 * 86400, 86400, "days"}, {5400, 3600, "hours"}, {90, 60, "minutes"}};

	seconds = rint(seconds); /* as in the tables, from which the charts are drawn */
	for (size_t i = 0; i < SW_COUNT(units); i++) {
		double count = seconds / units[i].unit_s;

		if (seconds >= units[i].from_s)
			return sw_arena_printf(&v->arena, "%.15g %s",
			    count < 10 ? rint(10 * count) / 10 : rint(count), units[i].word);
	}
	return seconds > 0 ? counted(v, seconds, "second") : "under a second";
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
	return change.high <= -1 ? SHORTER : change.low >= 1 ? LONGER : UNSURE;
}

/* The farthest that the simulated Slurm's average wait is from the real one in any replay. */
static double
error_s(const struct verdict_writer *v)
{
	struct sw_repeat_range wait_s = v->run[SW_RUN_SLURM].avg_wait_s;

	return fmax(fabs(wait_s.low - v->real_s), fabs(wait_s.high - v->real_s));
}

static bool
is_within_error(const struct verdict_writer *v, int run)
{
	struct sw_repeat_range change = v->run[run].change_s;

	return fmin(fabs(change.low), fabs(change.high)) < ERROR_MARGIN * error_s(v);
}

static const char *
would_or_might(const struct verdict_writer *v, int run)
{
	return v->c->repeats > 1 && !is_within_error(v, run) ? "would" : "might";
}

static const char *
effect(struct verdict_writer *v, int run)
{
	enum trend trend = trend_of(v, run);

	if (trend < SHORTER)
		return trend == UNCHANGED ? "would hardly change waits" : "has no clear effect";
	return sw_arena_printf(&v->arena, "%s %s waits", would_or_might(v, run),
	    trend == SHORTER ? "shorten" : "lengthen");
}

static void
put_conclusion(struct verdict_writer *v)
{
	const char *alone = effect(v, SW_RUN_ADVISORY), *preempting = effect(v, SW_RUN_PREEMPT_ALL);

	if (strcmp(alone, preempting) == 0)
		sw_writef(&v->w, "Reordering the queue %s, with or without preemption.\n", alone);
	else
		sw_writef(&v->w, "Reordering the queue %s. With every job preemptible, it %s.\n",
		    alone, preempting);
}

static void
put_doubt(struct verdict_writer *v)
{
	static const int runs[] = {SW_RUN_ADVISORY, SW_RUN_PREEMPT_SOME, SW_RUN_PREEMPT_ALL};
	bool doubted = false;

	for (size_t i = 0; i < SW_COUNT(runs); i++)
		doubted |= trend_of(v, runs[i]) >= SHORTER && is_within_error(v, runs[i]);
	if (doubted)
		sw_writef(&v->w,
		    " The simulator is off by up to %s, so a change of less than twice that may be "
		    "its error, and only \"might\" come true.",
		    duration(v, error_s(v)));
}

static void
put_history(struct verdict_writer *v)
{
	const struct sw_metrics *real = &v->run[SW_RUN_REAL].metrics;

	sw_writef(&v->w,
	    "The history has %s of %s over %s, replayed on %s. The average wait really was %s; "
	    "in the simulated Slurm it is %s.",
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
	if (!is_too_far(v))
		put_doubt(v);
	sw_writef(&v->w, "\n");
}

/* Such as "3 minutes less". */
static const char *
difference(struct verdict_writer *v, double change_s)
{
	return fabs(change_s) < 1 ? "no change"
				  : sw_arena_printf(&v->arena, "%s %s", duration(v, fabs(change_s)),
					change_s < 0 ? "less" : "more");
}

/* The average wait moves in the same direction in every replay. */
static void
put_change(struct verdict_writer *v, int run, enum trend trend)
{
	struct sw_repeat_range change = v->run[run].change_s;
	double wait_s = v->run[run].metrics.avg_wait_s;
	double percent = rint(100 * (rint(wait_s) / rint(v->slurm_s) - 1));
	const char *from = duration(v, v->slurm_s), *to = duration(v, wait_s);
	const char *least = duration(v, fmin(fabs(change.low), fabs(change.high)));
	const char *most = duration(v, fmax(fabs(change.low), fabs(change.high)));

	sw_writef(&v->w, "the average wait %s %s", would_or_might(v, run),
	    trend == SHORTER ? "fall" : "rise");
	if (strcmp(from, to) == 0)
		sw_writef(&v->w, " slightly.");
	else if (percent != 0 && percent > -100 && percent < 100)
		sw_writef(&v->w, " from %s to %s (%+.0f%%).", from, to, percent);
	else
		sw_writef(&v->w, " from %s to %s.", from, to);
	if (v->c->repeats > 1)
		sw_writef(&v->w, " It %s in every replay, by %s.",
		    trend == SHORTER ? "fell" : "rose",
		    strcmp(least, most) == 0
			? least
			: sw_arena_printf(&v->arena, "between %s and %s", least, most));
	if (trend == LONGER && v->run[run].metrics.restarts > 0)
		sw_writef(
		    &v->w, " A preempted job waits again, and that counts, as do its restarts.");
}

static bool
mostly(const struct verdict_writer *v, size_t user, int run, enum sw_verdict verdict)
{
	return 2 * v->c->user[user].repeats[run][verdict] > v->c->repeats;
}

/* The charts have only the first replay's averages, so a loss that they do not show is explained.
 */
static enum loss
loss_of(const struct verdict_writer *v, size_t user, int run)
{
	const struct sw_compared_user *u = &v->c->user[user];

	if (!mostly(v, user, run, SW_LOSES))
		return NO_LOSS;
	if (rint(u->metrics[run].avg_wait_s) > rint(u->metrics[SW_RUN_SLURM].avg_wait_s))
		return ON_AVERAGE;
	return u->verdict[run] == SW_LOSES ? IN_SOME_JOBS : IN_OTHER_REPLAYS;
}

static void
put_losers(struct verdict_writer *v, int run, enum loss loss)
{
	static const char *const how[] = {[ON_AVERAGE] = "",
	    [IN_SOME_JOBS] = " for some jobs, though not on average",
	    [IN_OTHER_REPLAYS] = " in most replays, though not in the one that the charts show"};
	const char *names = NULL;
	size_t count = 0;

	for (size_t i = 0; i < v->c->users; i++)
		if (loss_of(v, i, run) == loss && count++ < NAMED_USERS)
			names = sw_list_append(names, ", ", v->c->user[i].name, &v->arena);
	if (count > 0)
		sw_writef(&v->w, " %s would wait longer%s: %s%s.",
		    counted(v, (double)count, "user"), how[loss], names,
		    count > NAMED_USERS ? " and others" : "");
}

static void
put_users(struct verdict_writer *v, int run)
{
	size_t gain = 0, lose = 0;

	for (size_t i = 0; i < v->c->users; i++) {
		gain += mostly(v, i, run, SW_GAINS);
		lose += mostly(v, i, run, SW_LOSES);
	}
	if (gain > 0)
		sw_writef(&v->w, " %s would wait less%s.", counted(v, (double)gain, "user"),
		    lose == 0 ? ", and none clearly longer" : "");
	else if (lose == 0)
		sw_writef(&v->w, " No user would clearly gain or lose.");
	for (enum loss loss = ON_AVERAGE; loss < NO_LOSS; loss++)
		put_losers(v, run, loss);
}

static void
put_run(struct verdict_writer *v, int run, const char *condition)
{
	const struct sw_run_summary *s = &v->run[run];
	enum trend trend = trend_of(v, run);

	sw_writef(&v->w, "%s, ", condition);
	if (trend == UNCHANGED)
		sw_writef(&v->w, "the average wait would hardly change.");
	else if (trend == UNSURE)
		sw_writef(&v->w,
		    "the effect on the average wait is not clear: the replays range from %s to %s.",
		    difference(v, s->change_s.low), difference(v, s->change_s.high));
	else
		put_change(v, run, trend);
	put_users(v, run);
	if (s->metrics.restarts > 0)
		sw_writef(&v->w, " This takes %s, at a cost of %s each.",
		    counted(v, s->metrics.restarts, "restart"),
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
