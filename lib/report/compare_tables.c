#include "report/compare_tables.h"

#include <math.h>

#define WAITS "median_wait_s\tp95_wait_s\tavg_wait_s"
#define RANGES                                                                                     \
	"median_wait_low_s\tmedian_wait_high_s\tp95_wait_low_s\tp95_wait_high_s\t"                 \
	"avg_wait_low_s\tavg_wait_high_s\tchange_low_s\tchange_high_s"

/* Adding 0 turns -0 into 0. */
static double
whole(double seconds)
{
	return rint(seconds) + 0.0;
}

static void
put_waits(struct sw_writer *w, const struct sw_metrics *m)
{
	SW_PUT_NUMBERS(w, whole(m->median_wait_s), whole(m->p95_wait_s), whole(m->avg_wait_s));
}

/* What really happened has no range. */
static void
put_range(struct sw_writer *w, struct sw_repeat_range range, int run)
{
	SW_PUT_NUMBERS(w, run == SW_RUN_REAL ? NAN : whole(range.low),
	    run == SW_RUN_REAL ? NAN : whole(range.high));
}

static void
put_ranges(struct sw_writer *w, const struct sw_compared_cluster *cluster, int run)
{
	put_range(w, cluster->all.run[run].median_wait_s, run);
	put_range(w, cluster->all.run[run].p95_wait_s, run);
	put_range(w, cluster->all.run[run].avg_wait_s, run);
	put_range(w, cluster->all.run[run].change_s, run);
}

/* The cells users_gain, users_lose and losers. */
static void
put_verdicts(struct sw_writer *w, const struct sw_comparison *c, int run)
{
	double users[SW_VERDICTS] = {0};
	const char *separator = "";

	for (const struct sw_job_group *u = c->group[SW_USERS]; u->name != NULL; u++)
		users[u->run[run].verdict]++;
	sw_put_number(w, run > SW_RUN_SLURM ? users[SW_GAINS] : NAN);
	sw_put_number(w, run > SW_RUN_SLURM ? users[SW_LOSES] : NAN);
	sw_put_text(w, NULL);
	for (const struct sw_job_group *u = c->group[SW_USERS]; u->name != NULL; u++)
		if (run > SW_RUN_SLURM && u->run[run].verdict == SW_LOSES) {
			sw_writef(w, "%s%s", separator, u->name);
			separator = ",";
		}
}

int
sw_compare_write_summary(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	const struct sw_metrics *real = &c->cluster->all.run[SW_RUN_REAL].metrics;
	struct sw_writer w = sw_writer_to_report(path);

	sw_writef(&w,
	    "run\tjobs\trestart_s\t" WAITS "\trestarts\tmedian_error_s\tp95_error_s\tjob_error_s\t"
	    "users_gain\tusers_lose\tlosers\tavg_error_s\t" RANGES "\n");
	for (int run = 0; run < SW_LISTED_RUNS; run++) {
		const struct sw_metrics *m = &c->cluster->all.run[run].metrics;
		bool slurm = run == SW_RUN_SLURM;

		sw_put_text(&w, m->run);
		sw_put_number(&w, m->jobs - m->unfinished);
		sw_put_number(&w, run > SW_RUN_SLURM ? c->in.planner.restart_s : NAN);
		put_waits(&w, m);
		sw_put_number(&w, m->restarts);
		sw_put_number(&w, slurm ? whole(m->median_wait_s - real->median_wait_s) : NAN);
		sw_put_number(&w, slurm ? whole(m->p95_wait_s - real->p95_wait_s) : NAN);
		sw_put_number(&w, slurm ? whole(c->job_error_s) : NAN);
		put_verdicts(&w, c, run);
		sw_put_number(&w, slurm ? whole(m->avg_wait_s - real->avg_wait_s) : NAN);
		put_ranges(&w, c->cluster, run);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

int
sw_compare_write_users(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	static const char *const verdicts[] = {
	    [SW_SAME] = "same", [SW_GAINS] = "gains", [SW_LOSES] = "loses"};
	struct sw_writer w = sw_writer_to_report(path);

	sw_writef(&w,
	    "user\trun\tjobs\tgpu_hours\tmedian_wait_s\tp95_wait_s\tverdict\tavg_wait_s\t"
	    "repeats_gain\trepeats_lose\n");
	for (const struct sw_job_group *u = c->group[SW_USERS]; u->name != NULL; u++)
		for (int run = 0; run < SW_LISTED_RUNS; run++) {
			const struct sw_metrics *m = &u->run[run].metrics;
			bool ours = run > SW_RUN_SLURM;

			SW_PUT_TEXTS(&w, u->name, m->run);
			SW_PUT_NUMBERS(&w, m->jobs, m->gpu_hours, m->median_wait_s, m->p95_wait_s);
			sw_put_text(&w, ours ? verdicts[u->run[run].verdict] : NULL);
			sw_put_number(&w, m->avg_wait_s);
			sw_put_number(&w, ours ? (double)u->run[run].repeats[SW_GAINS] : NAN);
			sw_put_number(&w, ours ? (double)u->run[run].repeats[SW_LOSES] : NAN);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}

static void
put_group(struct sw_writer *w, const struct sw_job_group *g)
{
	for (int run = 0; run < SW_RUNS; run++) {
		const struct sw_group_run *r = &g->run[run];

		if (r->metrics.jobs == 0 || run == SW_RUN_PREEMPT_NONE)
			continue;
		SW_PUT_TEXTS(w, sw_group_kind_words[g->kind], g->name, r->metrics.run);
		SW_PUT_NUMBERS(
		    w, g->jobs, whole(r->metrics.avg_wait_s), whole(r->metrics.gpu_wait_s));
		put_range(w, r->avg_wait_s, run);
		sw_put_end(w);
	}
}

int
sw_compare_write_groups(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to_report(path);

	sw_writef(
	    &w, "by\tgroup\trun\tjobs\tavg_wait_s\tgpu_wait_s\tavg_wait_low_s\tavg_wait_high_s\n");
	for (int kind = 0; kind < SW_GROUP_KINDS; kind++)
		for (const struct sw_job_group *g = c->group[kind]; g->name != NULL; g++)
			put_group(&w, g);
	return sw_writer_close(&w, e);
}

int
sw_compare_write_capacity(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	static const int runs[] = {SW_RUN_SLURM, SW_RUN_ADVISORY};
	struct sw_writer w = sw_writer_to_report(path);

	sw_writef(
	    &w, "cluster\tgpus\trun\tjobs\tunfit\tutilization\tavg_jct_s\t" WAITS "\t" RANGES "\n");
	for (const struct sw_compared_cluster *k = c->cluster + 1; k < c->cluster + c->clusters;
	     k++)
		for (size_t i = 0; i < SW_COUNT(runs); i++) {
			const struct sw_metrics *m = &k->all.run[runs[i]].metrics;

			sw_put_text(&w, k->name);
			sw_put_number(&w, k->gpus);
			sw_put_text(&w, m->run);
			SW_PUT_NUMBERS(&w, m->jobs - m->unfinished, m->unfinished, m->utilization,
			    whole(m->avg_jct_s));
			put_waits(&w, m);
			put_ranges(&w, k, runs[i]);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}

/* It has no wait_s, so that sw-report too counts restarts as waiting. */
int
sw_compare_write_runs(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	static const char *const names[] = {"run", "job", "user", "account", "submit", "gpus",
	    "finish", "alone_s", "starts", "cluster_gpus", "round_s", "restart_s"};
	struct sw_field fields[SW_COUNT(names) + 1] = {0};
	struct sw_writer w = sw_writer_to(path);

	for (size_t i = 0; i < SW_COUNT(names); i++)
		fields[i] = *sw_field_find(sw_job_result_fields, names[i]);
	sw_put_names(&w, fields);
	sw_put_end(&w);
	for (int run = 0; run < SW_LISTED_RUNS; run++)
		for (size_t i = 0; i < c->results[run].count; i++) {
			sw_put_record(&w, fields, &c->results[run].row[i]);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}
