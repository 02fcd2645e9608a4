#include "solve/objective.h"

#include <math.h>

#include "model/trajectory.h"
#include "solve/bid.h"

#define LEAST_PROGRESS 1e-6 /* the floor under the paper's utility, which keeps log(0) out */
#define LARGEST_POWER 1e30  /* of rho^k, which keeps every sum finite */
#define CLASS_STEP 100      /* between the bids of two priority classes */
#define LEAST_MARGIN 1e-250 /* where the steps end, short of underflow */

/* The paper's utility: the fraction of its epochs that the job has done after this much work. */
struct utility {
	const struct sw_job *job;
	double epochs; /* 0 for a job that is measured in seconds */
	double pace; /* forecast seconds per second, which is 1 unless remaining_s says otherwise */
};

static struct utility
utility_of(const struct sw_job *job)
{
	struct utility u = {.job = job, .epochs = sw_trajectory_epochs(&job->forecast)};

	if (u.epochs > job->epochs_done && job->remaining_s > 0)
		u.pace = sw_trajectory_seconds(&job->forecast, &job->epoch_s, job->epochs_done) /
		    job->remaining_s;
	else
		u.epochs = 0;
	return u;
}

static double
log_utility(const struct utility *u, double work_s)
{
	const struct sw_job *job = u->job;

	if (work_s >= job->remaining_s)
		return 0;

	double fraction = u->epochs == 0
	    ? (job->attained_s + work_s) / (job->attained_s + job->remaining_s)
	    : sw_trajectory_advance(
		  &job->forecast, &job->epoch_s, job->epochs_done, work_s * u->pace) /
		u->epochs;

	return log(fmin(fmax(fraction, LEAST_PROGRESS), 1));
}

/* What the first round that gets any work done would add, per GPU and second. */
static double
paper_bid(const struct sw_problem *p, const struct sw_bidder *b)
{
	struct utility u = utility_of(b->job);
	double rounds = fmin(sw_problem_rounds(p, b, 1e-3), p->window);
	double gain = log_utility(&u, sw_problem_work_s(p, b, (int)rounds)) - log_utility(&u, 0);

	return b->budget * gain / (b->gpus * rounds);
}

static int
by_score(const void *pa, const void *pb)
{
	const struct sw_bidder *a = pa, *b = pb;

	if (a->job->priority_class != b->job->priority_class)
		return a->job->priority_class < b->job->priority_class ? 1 : -1;
	if (a->score != b->score)
		return a->score < b->score ? 1 : -1;
	if (a->running != b->running)
		return b->running - a->running;
	return (a->job > b->job) - (a->job < b->job);
}

void
sw_objective_rank(struct sw_problem *p)
{
	bool paper = p->settings->objective == SW_PAPER;

	if (!paper)
		sw_bid_set_budgets(p);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (paper) {
			b->budget = sw_job_weight(b->job) *
			    fmin(pow(b->job->rho, p->settings->k), LARGEST_POWER) /
			    ((double)p->count * p->gpus);
			b->score = paper_bid(p, b);
		} else {
			b->score = b->budget / (b->gpus * sw_bid_horizon_s(b));
		}
	sw_sort(p->bidder, p->count, sizeof *p->bidder, by_score);
}

/* The least and the most that a GPU-round adds for the jobs of a class, where it adds anything. */
struct margins {
	double least, most;
};

static struct margins
margins_of(const struct sw_bidder *b, const struct sw_bidder *end)
{
	struct margins m = {INFINITY, 0};

	for (; b < end; b++)
		for (int c = b->held; c < b->most; c++) {
			double margin = (b->value[c + 1] - b->value[c]) / b->gpus;

			m.least = margin > 0 ? fmin(m.least, margin) : m.least;
			m.most = fmax(m.most, margin);
		}
	return m;
}

/* Scales each class's values down until its best round is worth less than any round above it. */
static void
scale_classes(struct sw_problem *p)
{
	struct sw_bidder *all = p->bidder + p->count;
	double above = INFINITY;

	for (struct sw_bidder *first = p->bidder, *end = first; first < all; first = end) {
		while (end < all && end->job->priority_class == first->job->priority_class)
			end++;
		if (end - first == all - p->bidder)
			return;

		struct margins m = margins_of(first, end);
		double scale = m.most > 0 ? fmin(1, above / CLASS_STEP / m.most) : 1;

		for (struct sw_bidder *b = first; b < end; b++)
			for (int c = 0; c <= b->most; c++)
				b->value[c] *= scale;
		above = fmin(above, fmax(m.least * scale, LEAST_MARGIN));
	}
}

void
sw_objective_tabulate(struct sw_problem *p)
{
	bool paper = p->settings->objective == SW_PAPER;
	double remaining_s = 0;
	size_t cells = 0;

	for (size_t j = 0; j < p->count; j++)
		cells += 2 * ((size_t)p->bidder[j].most + 1);

	double *next = p->tables = sw_alloc(cells, sizeof *next);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		struct utility u = paper ? utility_of(b->job) : (struct utility){0};
		double horizon_s = sw_bid_horizon_s(b);

		b->value = next;
		b->left = b->value + b->most + 1;
		next = b->left + b->most + 1;
		for (int c = 0; c <= b->most; c++) {
			double work_s = sw_problem_work_s(p, b, c);

			b->left[c] = (b->job->remaining_s - work_s) / b->speed;
			b->value[c] = b->budget *
			    (paper ? log_utility(&u, work_s) : log1p(work_s / horizon_s));
		}
		remaining_s += b->left[0];
	}
	scale_classes(p);
	p->mu = paper && remaining_s > 0 ? p->settings->lambda / remaining_s : 0;
}
