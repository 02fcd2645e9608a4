#include "solve/undeclared.h"

#include <math.h>
#include <stdlib.h>

#include "solve/constants.h"

struct sw_waiting_owner {
	double jobs, weight; /* of a user */
	double users;        /* of an account */
};

static double
waited_s(const struct sw_bidder *b)
{
	double wait_s = b->job->age_s - b->job->attained_s / b->speed;

	return wait_s > 0 ? wait_s : 0;
}

static double
top_waiting_weight(const struct sw_problem *p)
{
	double top = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->lease_status == SW_WAITS && sw_job_weight(b->job) > top)
			top = sw_job_weight(b->job);
	return top;
}

/* The weights of accounts differ by many powers of two, so a rule for time takes a root of them. */
static double
eighth_root(double x)
{
	return sqrt(sqrt(sqrt(x)));
}

/* A multiple of what is normal here and now: the mean wait of the jobs that run. */
static double
overdue_after_s(const struct sw_problem *p)
{
	double sum_s = 0, running = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->undeclared && b->running) {
			sum_s += waited_s(b);
			running++;
		}
	return fmin(sw_constants.overdue_most_s,
	    fmax(sw_constants.overdue_least_s,
		sw_constants.overdue_waits * sum_s / fmax(running, 1)));
}

/* A lighter job is overdue later, so that an account over its share gains nothing by queueing. */
static bool
is_overdue(const struct sw_bidder *b, double after_s, double top_weight)
{
	double weight = sw_job_weight(b->job), wait_s = waited_s(b);

	return wait_s >= after_s && weight > 0 &&
	    (weight == top_weight || wait_s >= after_s * eighth_root(top_weight / weight));
}

void
sw_undeclared_raise_overdue(struct sw_problem *p)
{
	double after_s = overdue_after_s(p), lane = p->settings->overdue_share * p->gpus;
	double idle = p->gpus, top_bid = 0, place = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		top_bid = b->bid > top_bid ? b->bid : top_bid;
		if (b->lease_status == SW_PINNED)
			idle -= b->gpus;
		if (b->undeclared && b->running && waited_s(b) >= after_s)
			lane -= b->gpus;
	}

	double top_weight = lane > 0 ? top_waiting_weight(p) : 0;

	/* The bidders are still in the order of their submission. */
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count && lane > 0; b++) {
		if (!b->undeclared || !b->non_preemptible || !is_overdue(b, after_s, top_weight))
			continue;
		b->overdue = true;
		b->bid = top_bid * (2 + 1 / ++place);
		if (b->gpus <= idle) {
			idle -= b->gpus;
			lane -= b->gpus;
		}
	}
}

/* The entry of an account, or of a user in it. A job without a user has the user "". */
static struct sw_waiting_owner *
owner_of(struct sw_waiting *w, const struct sw_job *job, bool user)
{
	uint64_t key = sw_name_hash(job->account != NULL ? job->account : "");
	size_t known = w->index.count;

	if (user)
		key = sw_key_mix(key, sw_name_hash(job->user != NULL ? job->user : ""));

	size_t i = sw_index_add_key(&w->index, key, known);

	if (i == known) {
		w->owner = sw_grow(w->owner, &w->room, known + 1, sizeof *w->owner);
		w->owner[i] = (struct sw_waiting_owner){0};
	}
	return &w->owner[i];
}

static bool
has_owner(const struct sw_job *job)
{
	return job->user != NULL || job->account != NULL;
}

static void
count_waiting(const struct sw_problem *p, struct sw_waiting *w)
{
	const struct sw_bidder *end = p->bidder + p->count, *before = NULL;
	bool differ = false;

	for (const struct sw_bidder *b = p->bidder; b < end; b++)
		if (b->lease_status == SW_WAITS) {
			w->jobs++;
			w->weight += sw_job_weight(b->job);
			differ |= before && sw_job_weight(before->job) != sw_job_weight(b->job);
			before = b;
		}
	for (const struct sw_bidder *b = p->bidder; differ && b < end; b++) {
		if (b->lease_status != SW_WAITS || !has_owner(b->job))
			continue;

		struct sw_waiting_owner *user = owner_of(w, b->job, true);

		user->weight += sw_job_weight(b->job);
		if (user->jobs++ == 0)
			w->accounts += owner_of(w, b->job, false)->users++ == 0;
	}
}

void
sw_waiting_free(struct sw_waiting *waiting)
{
	free(waiting->owner);
	sw_index_free(&waiting->index);
}

/*
 * How many others a delay to the queue counts for. Where weights differ, lighter jobs count for
 * less and the owner's own for nothing, or an owner of wide jobs would never get a share. But each
 * other user of the account, and each other account, counts at least once.
 */
static double
count_others(struct sw_waiting *w, const struct sw_job *job)
{
	if (w->owner == NULL || !has_owner(job))
		return fmin(w->jobs, w->weight / sw_job_weight(job)) - 1;

	struct sw_waiting_owner own = *owner_of(w, job, true);
	double peers = w->accounts - 1 + owner_of(w, job, false)->users - 1;

	return fmax(peers, fmin(w->jobs - own.jobs, (w->weight - own.weight) / sw_job_weight(job)));
}

/* Idle GPUs delay every job in the queue by their share of the pool. */
bool
sw_undeclared_may_reserve(const struct sw_problem *p, struct sw_waiting *waiting,
    const struct sw_bidder *b, struct sw_availability *line)
{
	if (waiting->jobs == 0)
		count_waiting(p, waiting);

	double others = count_others(waiting, b->job);
	double delay_s = sw_availability_idle(line, b->gpus) * p->settings->round_s /
	    p->cluster->pool[b->pool].up;
	double patience = b->overdue ? 1 : sw_constants.drain_waits;

	return waited_s(b) >= patience * others * (delay_s - sw_constants.free_drain_s);
}

/* Wrong guesses put a reservation off again and again, so a lighter job is trusted less. */
bool
sw_undeclared_may_pass(const struct sw_bidder *b, const struct sw_bidder *reserver)
{
	double weight = sw_job_weight(b->job), other = reserver ? sw_job_weight(reserver->job) : 0;

	return b->job->remaining_s <=
	    sw_constants.trusted_guess_s * (weight < other ? eighth_root(weight / other) : 1);
}
