#include "solve/paper_value.h"

#include <math.h>

#include "model/trajectory.h"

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

/* The work that the bidder gets done in this many rounds. */
static double
work_in(const struct sw_problem *p, const struct sw_bidder *b, int count)
{
	double lost_s = b->running ? 0 : sw_problem_restart_s(p, b);
	double run_s = (count * p->settings->round_s - lost_s) * b->speed;

	return run_s < 0 ? 0 : run_s < b->job->remaining_s ? run_s : b->job->remaining_s;
}

static double
budget(const struct sw_problem *p, const struct sw_bidder *b)
{
	return sw_job_weight(b->job) * fmin(pow(b->job->rho, p->settings->k), LARGEST_POWER) /
	    ((double)p->count * p->gpus);
}

/* What the first round that gets any work done would add, per GPU and second. */
static double
paper_bid(const struct sw_problem *p, const struct sw_bidder *b)
{
	struct utility u = utility_of(b->job);
	double rounds = fmin(sw_problem_rounds(p, b, 1e-3), p->window);
	double gain = log_utility(&u, work_in(p, b, (int)rounds)) - log_utility(&u, 0);

	return budget(p, b) * gain / (b->gpus * rounds);
}

void
sw_paper_set_bids(struct sw_problem *p)
{
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		b->bid = paper_bid(p, b);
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
sw_paper_tabulate(struct sw_problem *p)
{
	double remaining_s = 0;
	size_t cells = 0;

	for (size_t j = 0; j < p->count; j++)
		cells += 2 * ((size_t)p->bidder[j].most + 1);

	double *next = p->tables = sw_alloc(cells, sizeof *next);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		struct utility u = utility_of(b->job);

		double *left_s = next + b->most + 1, factor = budget(p, b);

		b->value = next;
		next = left_s + b->most + 1;
		for (int c = 0; c <= b->most; c++) {
			double work_s = work_in(p, b, c);

			left_s[c] = (b->job->remaining_s - work_s) / b->speed;
			b->value[c] = factor * log_utility(&u, work_s);
		}
		remaining_s += left_s[0];
	}
	scale_classes(p);
	p->mu = remaining_s > 0 ? p->settings->lambda / remaining_s : 0;
}

struct sw_makespan
sw_paper_makespan(const struct sw_problem *p, const int *count)
{
	struct sw_makespan h = {0};

	for (size_t j = 0; j < p->count; j++) {
		double left_s = sw_paper_left_s(&p->bidder[j], count[j]);

		h.spread_s += p->bidder[j].gpus * left_s;
		if (left_s > h.longest_s)
			h.longest_s = left_s;
	}
	h.spread_s /= p->gpus;
	return h;
}

double
sw_paper_objective(const struct sw_problem *p, const int *count)
{
	struct sw_makespan h = sw_paper_makespan(p, count);
	long double sum = 0;

	for (size_t j = 0; j < p->count; j++)
		sum += p->bidder[j].value[count[j]];
	return (double)sum - p->mu * fmax(h.spread_s, h.longest_s);
}
