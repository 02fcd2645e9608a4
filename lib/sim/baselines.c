/*
 * The Shockwave authors' six baselines. Each gives jobs time shares x in [0, 1] with the sum of
 * g x at most M, and one mechanism turns shares into rounds. sw-method(7) has the formulas.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/trajectory.h"
#include "sim/policy.h"

#define HEAD_START_S 60 /* service that every job is taken to have had since a reallocation */
enum { BISECTIONS = 60 };

struct account {
	bool known; /* it was there at the last reallocation */
	double share;
	double attained_s; /* at that reallocation */
	double deficit_s;  /* share x time, less time run, before it */
	double fair_s;     /* the time that its service would have taken at an equal share */
	double equal;      /* that share, since the last reallocation */
};

struct ledger {
	double reallocated;
	bool started, pending;
	struct account account[]; /* by id */
};

/* One reallocation. claim[] is the rule's to use. */
struct division {
	const struct sw_sim *sim;
	const struct sw_job **job; /* those with GPUs */
	size_t count;
	double gpus;
	struct ledger *ledger;
	struct sw_claim *claim;
};

static struct account *
account_of(const struct division *d, size_t i)
{
	return &d->ledger->account[d->sim->id[d->job[i] - d->sim->world.jobs.job]];
}

/* Max-min fairness in GPUs, by water-filling. */
static void
share_gavel(struct division *d)
{
	double left = d->gpus;

	for (size_t i = 0; i < d->count; i++)
		d->claim[i] = (struct sw_claim){{d->job[i]->gpus}, i};
	sw_policy_sort(d->claim, d->count);
	for (size_t k = 0; k < d->count; k++) {
		double gpus = fmin(d->claim[k].key[0], left / (double)(d->count - k));

		account_of(d, d->claim[k].job)->share = gpus / d->claim[k].key[0];
		left -= gpus;
	}
}

static void
share_gandiva_fair(struct division *d)
{
	for (size_t i = 0; i < d->count; i++)
		account_of(d, i)->share = fmin(1, d->gpus / (double)d->count);
}

/* Every job ends at the least makespan. */
static void
share_ossp(struct division *d)
{
	for (size_t i = 0; i < d->count; i++)
		account_of(d, i)->share =
		    d->job[i]->remaining_s / fmax(d->job[i]->h_s, d->job[i]->remaining_s);
}

/* A trace has no steps, so they come from the size of the model's data set. */
static double
steps_per_second(const struct sw_job *job)
{
	static const struct {
		const char *model;
		double samples;
	} known[] = {{"ResNet-50", 100000}, {"Transformer", 10000}, {"LM", 59675},
	    {"Recommendation", 117907}};
	double samples = 50000;

	for (size_t i = 0; i < SW_COUNT(known) && job->model != NULL; i++)
		if (strcmp(job->model, known[i].model) == 0)
			samples = known[i].samples;
	if (job->forecast.count == 0)
		return 1;

	int batch = job->log.batch != 0 ? job->log.batch : job->forecast.pair[0].batch;

	return samples / batch / sw_trajectory_epoch_s(&job->epoch_s, batch);
}

/* The most steps a second in all: a fractional knapsack. */
static void
share_mst(struct division *d)
{
	double left = d->gpus;

	for (size_t i = 0; i < d->count; i++)
		d->claim[i] =
		    (struct sw_claim){{-steps_per_second(d->job[i]) / d->job[i]->gpus}, i};
	sw_policy_sort(d->claim, d->count);
	for (size_t k = 0; k < d->count; k++) {
		double width = d->job[d->claim[k].job]->gpus, gpus = fmin(width, left);

		account_of(d, d->claim[k].job)->share = gpus / width;
		left -= gpus;
	}
}

static double
themis_fair_s(const struct division *d, size_t i)
{
	return account_of(d, i)->fair_s + d->job[i]->remaining_s / account_of(d, i)->equal;
}

/* Gives the first jobs of claim[] the shares that bring them to this rho. Returns the GPUs needed.
 */
static double
themis_demand(struct division *d, size_t count, double rho)
{
	double gpus = 0;

	for (size_t k = 0; k < count; k++) {
		size_t i = d->claim[k].job;
		double allowed_s = rho * themis_fair_s(d, i) - d->job[i]->age_s;

		account_of(d, i)->share =
		    d->job[i]->remaining_s / fmax(allowed_s, d->job[i]->remaining_s);
		gpus += account_of(d, i)->share * d->job[i]->gpus;
	}
	return gpus;
}

/* The least worst rho. The filter leaves only the worst-off jobs in the auction. */
static void
share_themis(struct division *d)
{
	size_t count = (size_t)fmax(1, ceil((1 - d->sim->options.filter) * (double)d->count));
	double low = 0, high = 1;

	for (size_t i = 0; i < d->count; i++) {
		const struct sw_job *job = d->job[i];
		struct account *a = account_of(d, i);

		a->share = 0;
		d->claim[i] = (struct sw_claim){
		    {-(job->age_s + job->remaining_s / a->equal) / themis_fair_s(d, i)}, i};
	}
	sw_policy_sort(d->claim, d->count);
	for (int i = 0; i < BISECTIONS && themis_demand(d, count, high) > d->gpus; i++)
		high *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(themis_demand(d, count, middle) > d->gpus ? &low : &high) = middle;
	}
	themis_demand(d, count, high);
}

/*
 * On identical GPUs, AlloX's least-cost matching of jobs to places in the GPUs' queues is shortest
 * job first, so the head of each queue is one of the shortest.
 */
static void
share_allox(struct division *d)
{
	double vacant = d->gpus;
	size_t waiting = 0;

	for (size_t i = 0; i < d->count; i++)
		if (account_of(d, i)->share == 1) {
			vacant -= d->job[i]->gpus;
		} else {
			account_of(d, i)->share = 0;
			d->claim[waiting++] = (struct sw_claim){{d->job[i]->remaining_s}, i};
		}

	size_t oldest = (size_t)fmin(fmax(floor((double)waiting / 5), vacant), (double)waiting);

	sw_policy_sort(d->claim, oldest);
	for (size_t k = 0; k < oldest && (double)k < vacant; k++)
		account_of(d, d->claim[k].job)->share = 1.0 / d->job[d->claim[k].job]->gpus;
}

static void
reallocate(struct division *d, void (*share)(struct division *))
{
	double now = d->sim->world.settings.now;

	for (size_t i = 0; i < d->count; i++) {
		struct account *a = account_of(d, i);
		double run_s = d->job[i]->attained_s - a->attained_s;
		double equal = fmin(1, d->gpus / (double)d->count / d->job[i]->gpus);

		a->fair_s += run_s / (a->known ? a->equal : equal);
		if (a->known)
			a->deficit_s += a->share * (now - d->ledger->reallocated) - run_s;
		a->attained_s = d->job[i]->attained_s;
		a->equal = equal;
		a->known = true;
	}
	share(d);
	d->ledger->reallocated = now;
	d->ledger->started = true;
	d->ledger->pending = false;
}

/* Each round, the jobs furthest behind their shares go first. */
static int
decide(struct sw_sim *sim, void (*share)(struct division *))
{
	const struct sw_jobs *jobs = &sim->world.jobs;

	if (sim->state == NULL)
		sim->state = sw_alloc(1, sizeof(struct ledger) + sim->ids * sizeof(struct account));

	struct ledger *ledger = sim->state;
	struct division d = {sim, sw_alloc(jobs->count, sizeof(struct sw_job *)), 0,
	    fmax(1, sim->world.cluster.up), ledger, sw_alloc(jobs->count, sizeof *d.claim)};
	size_t count = 0;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].gpus > 0)
			d.job[d.count++] = &jobs->job[i];
	ledger->pending |= sim->changed;
	if (ledger->pending &&
	    (!ledger->started ||
		sim->world.settings.now - ledger->reallocated >= sim->options.reallocate_s))
		reallocate(&d, share);
	for (size_t i = 0; i < d.count; i++) {
		const struct account *a = account_of(&d, i);
		double used_s = HEAD_START_S + d.job[i]->attained_s - a->attained_s;

		if (a->known)
			d.claim[count++] =
			    (struct sw_claim){{-a->share / used_s, -a->deficit_s, -a->share},
				(size_t)(d.job[i] - jobs->job)};
	}
	sw_policy_grant(sim, d.claim, count, false);
	free(d.claim);
	free(d.job);
	return 0;
}

#define BASELINE(symbol, text)                                                                     \
	static int decide_##symbol(struct sw_sim *sim, struct sw_error *e)                         \
	{                                                                                          \
		(void)e;                                                                           \
		return decide(sim, share_##symbol);                                                \
	}                                                                                          \
	const struct sw_policy sw_policy_##symbol = {                                              \
	    text, decide_##symbol, free, .forecasts = true, .rule = SW_GREEDY}

BASELINE(gavel, "gavel");
BASELINE(gandiva_fair, "gandiva-fair");
BASELINE(ossp, "ossp");
BASELINE(mst, "mst");
BASELINE(themis, "themis");
BASELINE(allox, "allox");
