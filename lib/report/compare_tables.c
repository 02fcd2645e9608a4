#include "report/compare_tables.h"

#include <math.h>

#define WAITS "median_wait_s\tp95_wait_s\tavg_wait_s"
#define RANGES                                                                                     \
	"median_wait_low_s\tmedian_wait_high_s\tp95_wait_low_s\tp95_wait_high_s\t"                 \
	"avg_wait_low_s\tavg_wait_high_s\tchange_low_s\tchange_high_s"

/* Adding 0 turns -0 into 0. */
static void
put_whole(struct sw_writer *w, double seconds)
{
	sw_put_number(w, rint(seconds) + 0.0);
}

static void
put_waits(struct sw_writer *w, const struct sw_metrics *m)
{
	put_whole(w, m->median_wait_s);
	put_whole(w, m->p95_wait_s);
	put_whole(w, m->avg_wait_s);
}

static void
put_ranges(struct sw_writer *w, const struct sw_compared_cluster *cluster, int run)
{
	const struct sw_run_summary *s = &cluster->run[run];
	const struct sw_repeat_range range[] = {
	    s->median_wait_s, s->p95_wait_s, s->avg_wait_s, s->change_s};

	for (size_t i = 0; i < SW_COUNT(range); i++) {
		put_whole(w, run == SW_RUN_REAL ? NAN : range[i].low);
		put_whole(w, run == SW_RUN_REAL ? NAN : range[i].high);
	}
}

/* The cells users_gain, users_lose and losers. */
static void
put_verdicts(struct sw_writer *w, const struct sw_comparison *c, int run)
{
	double users[SW_VERDICTS] = {0};
	const char *separator = "";

	for (size_t i = 0; i < c->users; i++)
		users[c->user[i].verdict[run]]++;
	sw_put_number(w, run > SW_RUN_SLURM ? users[SW_GAINS] : NAN);
	sw_put_number(w, run > SW_RUN_SLURM ? users[SW_LOSES] : NAN);
	sw_put_text(w, NULL);
	for (size_t i = 0; i < c->users && run > SW_RUN_SLURM; i++)
		if (c->user[i].verdict[run] == SW_LOSES) {
			sw_writef(w, "%s%s", separator, c->user[i].name);
			separator = ",";
		}
}

int
sw_compare_write_summary(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	const struct sw_metrics *real = &c->cluster->run[SW_RUN_REAL].metrics;
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_writef(&w,
	    "run\tjobs\trestart_s\t" WAITS "\trestarts\tmedian_error_s\tp95_error_s\tjob_error_s\t"
	    "users_gain\tusers_lose\tlosers\tavg_error_s\t" RANGES "\n");
	for (int run = 0; run < SW_RUNS; run++) {
		const struct sw_metrics *m = &c->cluster->run[run].metrics;
		bool slurm = run == SW_RUN_SLURM;

		sw_put_text(&w, m->run);
		sw_put_number(&w, m->jobs - m->unfinished);
		sw_put_number(&w, run > SW_RUN_SLURM ? c->in.planner.restart_s : NAN);
		put_waits(&w, m);
		sw_put_number(&w, m->restarts);
		put_whole(&w, slurm ? m->median_wait_s - real->median_wait_s : NAN);
		put_whole(&w, slurm ? m->p95_wait_s - real->p95_wait_s : NAN);
		put_whole(&w, slurm ? c->job_error_s : NAN);
		put_verdicts(&w, c, run);
		put_whole(&w, slurm ? m->avg_wait_s - real->avg_wait_s : NAN);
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
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_writef(&w,
	    "user\trun\tjobs\tgpu_hours\tmedian_wait_s\tp95_wait_s\tverdict\tavg_wait_s\t"
	    "repeats_gain\trepeats_lose\n");
	for (const struct sw_compared_user *u = c->user; u < c->user + c->users; u++)
		for (int run = 0; run < SW_RUNS; run++) {
			const struct sw_metrics *m = &u->metrics[run];
			bool ours = run > SW_RUN_SLURM;

			sw_put_text(&w, u->name);
			sw_put_text(&w, m->run);
			sw_put_number(&w, m->jobs);
			sw_put_number(&w, m->gpu_hours);
			sw_put_number(&w, m->median_wait_s);
			sw_put_number(&w, m->p95_wait_s);
			sw_put_text(&w, ours ? verdicts[u->verdict[run]] : NULL);
			sw_put_number(&w, m->avg_wait_s);
			sw_put_number(&w, ours ? (double)u->repeats[run][SW_GAINS] : NAN);
			sw_put_number(&w, ours ? (double)u->repeats[run][SW_LOSES] : NAN);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}

int
sw_compare_write_capacity(const struct sw_comparison *c, const char *path, struct sw_error *e)
{
	static const int runs[] = {SW_RUN_SLURM, SW_RUN_ADVISORY};
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_writef(
	    &w, "cluster\tgpus\trun\tjobs\tunfit\tutilization\tavg_jct_s\t" WAITS "\t" RANGES "\n");
	for (const struct sw_compared_cluster *k = c->cluster + 1; k < c->cluster + c->clusters;
	     k++)
		for (size_t i = 0; i < SW_COUNT(runs); i++) {
			const struct sw_metrics *m = &k->run[runs[i]].metrics;

			sw_put_text(&w, k->name);
			sw_put_number(&w, k->gpus);
			sw_put_text(&w, m->run);
			sw_put_number(&w, m->jobs - m->unfinished);
			sw_put_number(&w, m->unfinished);
			sw_put_number(&w, m->utilization);
			put_whole(&w, m->avg_jct_s);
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
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	for (size_t i = 0; i < SW_COUNT(names); i++)
		fields[i] = *sw_field_find(sw_job_result_fields, names[i]);
	sw_put_names(&w, fields);
	sw_put_end(&w);
	for (int run = 0; run < SW_RUNS; run++)
		for (size_t i = 0; i < c->results[run].count; i++) {
			sw_put_record(&w, fields, &c->results[run].row[i]);
			sw_put_end(&w);
		}
	return sw_writer_close(&w, e);
}
