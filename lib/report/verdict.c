#include "report/verdict.h"

#include <math.h>
#include <string.h>

#include "report/judge.h"
#include "report/sentences.h"

/* How a user loses. */
enum loss { ON_AVERAGE, IN_SOME_JOBS, IN_OTHER_REPLAYS, NO_LOSS };

static const char *
would_or_might(const struct sw_page *v, int run)
{
	return v->c->repeats > 1 && !sw_judge_within_error(v->c, run) ? "would" : "might";
}

static const char *
effect(struct sw_page *v, int run)
{
	enum sw_trend trend = sw_judge_trend(v->c->cluster, run);

	if (trend < SW_TREND_SHORTER)
		return trend == SW_TREND_UNCHANGED ? "would hardly change waits"
						   : "has no clear effect";
	return sw_arena_printf(&v->arena, "%s %s waits", would_or_might(v, run),
	    trend == SW_TREND_SHORTER ? "shorten" : "lengthen");
}

static struct sw_short_list
losing_widths(struct sw_page *v, int run)
{
	struct sw_short_list list = {0};

	for (const struct sw_job_group *g = v->c->group[SW_WIDTHS]; g->name != NULL; g++)
		if (sw_judge_mostly(v->c, g, run, SW_LOSES))
			sw_say_item(v, &list, ", ", sw_say_group(v, g));
	return list;
}

static struct sw_short_list
losing_clusters(struct sw_page *v)
{
	struct sw_short_list list = {0};

	for (size_t k = 2; k < v->c->clusters; k++) {
		const struct sw_group_run *run = v->c->cluster[k].all.run;

		if (sw_judge_trend(&v->c->cluster[k], SW_RUN_ADVISORY) == SW_TREND_LONGER ||
		    sw_is_longer(run[SW_RUN_ADVISORY].metrics.avg_wait_s,
			run[SW_RUN_SLURM].metrics.avg_wait_s, 1))
			sw_say_item(v, &list, ", ", v->c->cluster[k].name);
	}
	return list;
}

static void
put_conclusion(struct sw_page *v)
{
	const char *alone = effect(v, SW_RUN_ADVISORY), *some = effect(v, SW_RUN_PREEMPT_SOME);
	const char *all = effect(v, SW_RUN_PREEMPT_ALL);
	struct sw_short_list widths = losing_widths(v, SW_RUN_ADVISORY),
			     clusters = losing_clusters(v);
	bool same = strcmp(alone, some) == 0 && strcmp(alone, all) == 0;

	sw_writef(
	    &v->w, "Reordering the queue %s%s.", alone, same ? ", with or without preemption" : "");
	if (strcmp(alone, some) != 0)
		sw_writef(&v->w, " With a quarter of the jobs preemptible, it %s.", some);
	if (!same)
		sw_writef(&v->w, " With every job preemptible, it %s.", all);
	if (v->c->in.merged && sw_judge_trend(v->c->cluster, SW_RUN_ADVISORY) == SW_TREND_SHORTER)
		sw_writef(&v->w, " That takes --same-class ALL, an option of sw-exec-slurm.");
	if (sw_judge_trend(v->c->cluster, SW_RUN_ADVISORY) != SW_TREND_SHORTER &&
	    sw_judge_within_a_round(v->c))
		sw_writef(&v->w,
		    " Most waits end within a round, before the planner acts: try a shorter --round.");
	if (widths.count > 0)
		sw_writef(&v->w, " Reordering delays %s.", widths.text);
	if (clusters.count > 0)
		sw_writef(&v->w, " On %s, reordering loses to Slurm.", clusters.text);
	if (sw_judge_change_does_as_well(v->c))
		sw_writef(&v->w, " A simple change to slurm.conf does %s reordering.",
		    sw_judge_trend(v->c->cluster, SW_RUN_ADVISORY) == SW_TREND_SHORTER
			? "as well as"
			: "better than");
	sw_writef(&v->w, "\n");
}

static void
put_missed(struct sw_page *v)
{
	struct sw_short_list list = {0};

	for (int kind = SW_WIDTHS; kind <= SW_USERS; kind++)
		for (const struct sw_job_group *g = v->c->group[kind]; g->name != NULL; g++)
			if (sw_judge_missed(v->c, g))
				sw_say_item(v, &list, "; ",
				    sw_arena_printf(&v->arena, "%s (really %s, simulated %s)",
					sw_say_group(v, g),
					sw_say_duration(v, sw_group_wait_s(g, SW_RUN_REAL)),
					sw_say_duration(v, sw_group_wait_s(g, SW_RUN_SLURM))));
	if (list.count > 0)
		sw_writef(&v->w,
		    " The simulated Slurm misses these waits by over a factor of two, so it cannot tell who of them gains or loses: %s.",
		    list.text);
}

static void
put_doubt(struct sw_page *v)
{
	static const int runs[] = {SW_RUN_ADVISORY, SW_RUN_PREEMPT_SOME, SW_RUN_PREEMPT_ALL};
	bool doubted = false;

	for (size_t i = 0; i < SW_COUNT(runs); i++)
		doubted |= sw_judge_trend(v->c->cluster, runs[i]) >= SW_TREND_SHORTER &&
		    sw_judge_within_error(v->c, runs[i]);
	if (doubted)
		sw_writef(&v->w,
		    " The simulator is off by up to %s, so a change of less than twice that may be "
		    "its error, and only \"might\" come true.",
		    sw_say_duration(v, sw_judge_error_s(v->c)));
}

/* A change in some replay can exceed the wait in the first, which is the one that is quoted. */
static const char *
spread_of_slurm(struct sw_page *v)
{
	struct sw_repeat_range range = v->c->cluster->all.run[SW_RUN_SLURM].avg_wait_s;
	const char *low = sw_say_duration(v, range.low), *high = sw_say_duration(v, range.high);

	return strcmp(low, high) == 0
	    ? ""
	    : sw_arena_printf(
		  &v->arena, " Slurm's average wait then ranges from %s to %s.", low, high);
}

static void
put_history(struct sw_page *v)
{
	const struct sw_metrics *real = &v->c->cluster->all.run[SW_RUN_REAL].metrics;
	double users = 0;

	for (const struct sw_job_group *u = v->c->group[SW_USERS]; u->name != NULL; u++)
		users++;
	sw_writef(&v->w,
	    "The history has %s of %s over %s, replayed on %s. The average wait really was %s; "
	    "in the simulated Slurm it is %s.",
	    sw_say_count(v, real->jobs - real->unfinished, "job"), sw_say_count(v, users, "user"),
	    sw_say_duration(v, real->makespan_s), sw_say_count(v, v->c->cluster->gpus, "GPU"),
	    sw_say_duration(v, sw_judge_wait_s(v->c, SW_RUN_REAL)),
	    sw_say_duration(v, sw_judge_wait_s(v->c, SW_RUN_SLURM)));
	if (real->unfinished > 0)
		sw_writef(&v->w,
		    " That leaves out %s that the cluster cannot hold, or its limits or partitions do not allow.",
		    sw_say_count(v, real->unfinished, "job"));
	if (sw_judge_too_far(v->c))
		sw_writef(&v->w,
		    " Check the cluster's size, Slurm's configuration and the account tree.");
	else if (v->c->repeats > 1)
		sw_writef(&v->w,
		    " It was replayed %d times, with submissions moved by up to %s, to tell a real "
		    "change from chance.%s",
		    v->c->repeats, sw_say_duration(v, v->c->in.planner.round_s),
		    spread_of_slurm(v));
	else
		sw_writef(&v->w, " It was replayed only once, so a change may be chance.");
	if (!sw_judge_too_far(v->c))
		put_doubt(v);
	put_missed(v);
	sw_writef(&v->w, "\n");
}

/* Such as "3 minutes less". */
static const char *
difference(struct sw_page *v, double change_s)
{
	return fabs(change_s) < 1
	    ? "no change"
	    : sw_arena_printf(&v->arena, "%s %s", sw_say_duration(v, fabs(change_s)),
		  change_s < 0 ? "less" : "more");
}

/* The average wait moves in the same direction in every replay. */
static void
put_change(struct sw_page *v, int run, enum sw_trend trend)
{
	struct sw_repeat_range change = v->c->cluster->all.run[run].change_s;
	const char *from = sw_say_duration(v, sw_judge_wait_s(v->c, SW_RUN_SLURM)),
		   *to = sw_say_duration(v, sw_judge_wait_s(v->c, run));
	const char *least = sw_say_duration(v, fmin(fabs(change.low), fabs(change.high)));
	const char *most = sw_say_duration(v, fmax(fabs(change.low), fabs(change.high)));

	sw_writef(&v->w, "the average wait %s %s", would_or_might(v, run),
	    trend == SW_TREND_SHORTER ? "fall" : "rise");
	if (strcmp(from, to) == 0)
		sw_writef(&v->w, " slightly.");
	else
		sw_writef(&v->w, " %s.", sw_say_effect(v, &v->c->cluster->all, run));
	if (v->c->repeats > 1)
		sw_writef(&v->w, " It %s in every replay, by %s.",
		    trend == SW_TREND_SHORTER ? "fell" : "rose",
		    strcmp(least, most) == 0
			? least
			: sw_arena_printf(&v->arena, "between %s and %s", least, most));
	if (trend == SW_TREND_LONGER && v->c->cluster->all.run[run].metrics.restarts > 0)
		sw_writef(
		    &v->w, " A preempted job waits again, and that counts, as do its restarts.");
}

/* The charts have only the first replay's averages, so explain a loss that they do not show. */
static enum loss
loss_of(const struct sw_page *v, const struct sw_job_group *u, int run)
{
	if (!sw_judge_mostly(v->c, u, run, SW_LOSES))
		return NO_LOSS;
	if (rint(sw_group_wait_s(u, run)) > rint(sw_group_wait_s(u, SW_RUN_SLURM)))
		return ON_AVERAGE;
	return u->run[run].verdict == SW_LOSES || u->run[run].change_s.high <= 0 ? IN_SOME_JOBS
										 : IN_OTHER_REPLAYS;
}

static void
put_losers(struct sw_page *v, int run, enum loss loss)
{
	static const char *const how[] = {[ON_AVERAGE] = "",
	    [IN_SOME_JOBS] = " for some jobs, though not on average",
	    [IN_OTHER_REPLAYS] = " in most replays, though not in the one that the charts show"};
	struct sw_short_list list = {0};

	for (const struct sw_job_group *u = v->c->group[SW_USERS]; u->name != NULL; u++)
		if (loss_of(v, u, run) == loss)
			sw_say_item(v, &list, ", ", u->name);
	if (list.count > 0)
		sw_writef(&v->w, " %s would wait longer%s: %s.",
		    sw_say_count(v, (double)list.count, "user"), how[loss], list.text);
}

static void
put_users(struct sw_page *v, int run)
{
	size_t gain = 0, lose = 0;

	for (const struct sw_job_group *u = v->c->group[SW_USERS]; u->name != NULL; u++) {
		gain += sw_judge_mostly(v->c, u, run, SW_GAINS);
		lose += sw_judge_mostly(v->c, u, run, SW_LOSES);
	}
	if (gain > 0)
		sw_writef(&v->w, " %s would wait less%s.", sw_say_count(v, (double)gain, "user"),
		    lose == 0 ? ", and none clearly longer" : "");
	else if (lose == 0)
		sw_writef(&v->w, " No user would clearly gain or lose.");
	for (enum loss loss = ON_AVERAGE; loss < NO_LOSS; loss++)
		put_losers(v, run, loss);
}

static void
put_run(struct sw_page *v, int run, const char *condition)
{
	const struct sw_group_run *all = v->c->cluster->all.run, *s = &all[run];
	struct sw_short_list widths = losing_widths(v, run);
	enum sw_trend trend = sw_judge_trend(v->c->cluster, run);

	sw_writef(&v->w, "%s, ", condition);
	if (trend == SW_TREND_UNCHANGED)
		sw_writef(&v->w, "the average wait would hardly change.");
	else if (trend == SW_TREND_UNSURE)
		sw_writef(&v->w,
		    "the effect on the average wait is not clear: the replays range from %s to %s.",
		    difference(v, s->change_s.low), difference(v, s->change_s.high));
	else
		put_change(v, run, trend);
	put_users(v, run);
	if (widths.count > 0)
		sw_writef(&v->w, " It delays %s.", widths.text);
	sw_writef(&v->w, " Weighted by GPUs, the wait goes %s.",
	    sw_say_change(v, all[SW_RUN_SLURM].metrics.gpu_wait_s, all[run].metrics.gpu_wait_s));
	if (s->metrics.restarts > 0)
		sw_writef(&v->w, " This takes %s, at a cost of %s each.",
		    sw_say_count(v, s->metrics.restarts, "restart"),
		    sw_say_duration(v, v->c->in.planner.restart_s));
	sw_writef(&v->w, "\n");
}

static void
put_widths(struct sw_page *v)
{
	const char *separator = "By width, at level advisory: ";

	for (const struct sw_job_group *g = v->c->group[SW_WIDTHS]; g->name != NULL; g++) {
		sw_writef(&v->w, "%s%s %s", separator, sw_say_group(v, g),
		    sw_say_effect(v, g, SW_RUN_ADVISORY));
		separator = "; ";
	}
	sw_writef(&v->w, ".\n");
}

static void
put_simple_changes(struct sw_page *v)
{
	const struct sw_replay_inputs *in = &v->c->in;

	if (sw_judge_best_change(v->c) == -1)
		return;
	sw_writef(&v->w, "Slurm alone was also replayed with a simple change.");
	if (in->can_be_quicker)
		sw_writef(&v->w,
		    " With SchedulerParameters=bf_interval=1,batch_sched_delay=0 under sched/backfill, its average wait goes %s.",
		    sw_say_effect(v, &v->c->cluster->all, SW_RUN_QUICK));
	if (in->short_weight > 0)
		sw_writef(&v->w,
		    " If it favours short jobs, by PriorityFlags=SMALL_RELATIVE_TO_TIME, PriorityFavorSmall=NO "
		    "and PriorityWeightJobSize=%.0f, its average wait goes %s.",
		    in->short_weight, sw_say_effect(v, &v->c->cluster->all, SW_RUN_SHORT));
	sw_writef(&v->w, " Level advisory gives %s%s.\n",
	    sw_say_duration(v, sw_judge_wait_s(v->c, SW_RUN_ADVISORY)),
	    !sw_judge_change_does_as_well(v->c) ? ""
		: sw_judge_best_change(v->c) == SW_RUN_QUICK
		? ", so try quicker backfill first"
		: ", so try favouring short jobs first");
}

static void
put_candidates(struct sw_page *v, int run, const char *condition)
{
	const struct sw_comparison *c = v->c;

	sw_writef(&v->w, "%s", condition);
	for (size_t k = 1; k < c->clusters; k++) {
		const struct sw_metrics *m = &c->cluster[k].all.run[run].metrics;

		sw_writef(&v->w, "%s %s on %s", k > 1 ? ";" : "",
		    isnan(m->avg_wait_s) ? "unknown" : sw_say_duration(v, m->avg_wait_s),
		    k == 1 ? "the present cluster" : c->cluster[k].name);
		if (m->unfinished > 0 && run == SW_RUN_SLURM)
			sw_writef(
			    &v->w, ", which cannot hold %s", sw_say_count(v, m->unfinished, "job"));
	}
}

static void
put_capacity(struct sw_page *v)
{
	const struct sw_comparison *c = v->c;
	bool typed = false, requested = false;

	sw_writef(&v->w, "To compare sizes, these runs ignore the nodes' boundaries. ");
	put_candidates(v, SW_RUN_SLURM, "Under Slurm alone, the average wait would be");
	put_candidates(v, SW_RUN_ADVISORY, ". At level advisory it would be");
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
	struct sw_page v = {c, sw_writer_to(path)};

	if (sw_judge_too_far(c)) {
		sw_writef(&v.w,
		    "This history cannot tell: the simulated Slurm is too far from what happened.\n");
		put_history(&v);
	} else {
		put_conclusion(&v);
		put_history(&v);
		put_run(&v, SW_RUN_ADVISORY, "At level advisory, which only reorders the queue");
		put_widths(&v);
		put_run(&v, SW_RUN_PREEMPT_SOME, "If a quarter of the jobs may also be preempted");
		put_run(&v, SW_RUN_PREEMPT_ALL, "If all jobs may be preempted");
		put_simple_changes(&v);
		if (c->clusters > 1)
			put_capacity(&v);
	}
	sw_say_model(&v);
	sw_arena_free(&v.arena);
	return sw_writer_close(&v.w, e);
}
