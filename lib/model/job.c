#include "model/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const sw_mode_words[] = {"", "static", "accordion", "gns", "expert", NULL};
const char *const sw_outcome_words[] = {"", "done", "failed", "cancelled", NULL};
const char *const sw_status_words[] = {"active", "future", "held", "finished", "unfit", NULL};
const char *const sw_spread_words[] = {"", "zone", "rack", "node", NULL};
const char *const sw_spread_rule_words[] = {"", "hard", "soft", NULL};

static const struct sw_log no_log;

const struct sw_lease sw_no_lease = {.since = NAN};

const struct sw_job sw_job_default = {
    .finish = NAN,
    .preemptible = true,
    .limit_s = NAN,
    .restart_s = NAN,
    .run_s = NAN,
    .weight = 1,
    .shape = {.cpus = NAN, .mem_gib = NAN, .gpu_mem_gib = NAN},
    .gpu_share = NAN,
    .epochs = NAN,
    .lease = &sw_no_lease,
    .log = &no_log,
    .forecast = {.epochs_done = NAN, .remaining_hi_s = NAN, .total_s = NAN},
    .now = NAN,
    .contention = 1,
    .rho = 1,
    .h_s = NAN,
    .share_weight = NAN,
    .plan = {.bid = NAN, .keep_bid = NAN},
    .speed = NAN,
};

struct sw_lease *
sw_job_edit_lease(struct sw_job *job, struct sw_arena *arena)
{
	if (job->lease == &sw_no_lease)
		job->lease = sw_arena_copy(arena, &sw_no_lease, sizeof sw_no_lease);
	return (struct sw_lease *)job->lease;
}

struct sw_log *
sw_job_edit_log(struct sw_job *job)
{
	if (job->log == &no_log)
		job->log = sw_alloc(1, sizeof *job->log);
	return (struct sw_log *)job->log;
}

bool
sw_job_guessed(const struct sw_job *job)
{
	static const char *const guesses[] = {
	    "burst", "user", "name", "width", "limit", "attained"};

	/* This runs for each job in each round, so it compares the first letter itself. */
	for (size_t i = 0; job->forecast.basis != NULL && i < SW_COUNT(guesses); i++)
		if (job->forecast.basis[0] == guesses[i][0] &&
		    strcmp(job->forecast.basis, guesses[i]) == 0)
			return true;
	return false;
}

int
sw_job_order(const struct sw_job *a, const struct sw_job *b)
{
	if (a->submit != b->submit)
		return a->submit < b->submit ? -1 : 1;
	return sw_name_order(a->name, b->name);
}

int
sw_job_rank_order(const struct sw_job *a, const struct sw_job *b)
{
	if (a->plan.rank == b->plan.rank)
		return sw_job_order(a, b);
	return a->plan.rank != 0 && (b->plan.rank == 0 || a->plan.rank < b->plan.rank) ? -1 : 1;
}

void
sw_job_free(struct sw_job *job)
{
	sw_pairs_free(&job->profile);
	sw_pairs_free(&job->declared);
	sw_pairs_free(&job->forecast.regimes);
	sw_pairs_free(&job->forecast.epoch_s);
	sw_pairs_free(&job->forecast.width_speeds);
	if (job->log != NULL && job->log != &no_log) {
		sw_log_free(sw_job_edit_log(job));
		free(sw_job_edit_log(job));
	}
	job->log = &no_log;
}
