/* Who competes for GPUs now, the weights that follow from the balances, and what they are charged.
 */
#include "budget/ledger.h"

#include <math.h>
#include <stdlib.h>

#include "model/leases.h"

/* An association that competes now, because it has active jobs. */
struct active_account {
	struct sw_assoc *assoc;
	struct active_account **child; /* in no fixed order */
	size_t children, jobs;
	double shares;       /* above 0 */
	double demand, held; /* GPUs that its jobs ask for, and that they hold */
	double weight;       /* for a user: the sum of the jobs' own weights */
	double pinned;       /* the part of `held` that may not be preempted */
	double pinned_s;     /* the GPU-seconds that those jobs still need */

	double all_gpus, gpus, log_weight, shares_left, credit_s; /* scratch space */
};

struct active_accounts {
	struct active_account **order; /* the root, then parents before their children */
	size_t count;
	struct active_account **of_job; /* its user; NULL if it is not active or has no GPUs */
	struct active_account *by_assoc;
};

#define MIN_SHARES 1e-12 /* for zero shares, which get only what nobody else wants */

/* The GPUs that a job asks for and holds. */
struct use {
	double demand, held;
};

/* The association of each job with a demand, or SW_NONE. The tree may grow. */
static size_t *
assocs_of_jobs(struct sw_tree *tree, const struct sw_jobs *jobs, const struct use *use)
{
	size_t *assoc = sw_alloc(jobs->count, sizeof *assoc);

	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		assoc[j] = use[j].demand == 0
		    ? SW_NONE
		    : sw_tree_ensure_user(tree, sw_ledger_account(tree, job),
			  job->user ? job->user : SW_LEDGER_OTHERS, NULL);
	}
	return assoc;
}

/* Adds each association's totals to its parent's, from the leaves up. */
static void
sum_up(struct active_account *account, struct sw_tree *tree)
{
	for (size_t i = tree->count - 1; i > 0; i--) {
		struct sw_assoc *a = &tree->assoc[i];
		struct active_account *parent = &account[a->level];

		if (account[i].jobs == 0)
			continue;
		account[i].assoc = a;
		account[i].shares = a->inherits ? 1 : fmax(a->shares, MIN_SHARES);
		parent->children++;
		parent->jobs += account[i].jobs;
		parent->demand += account[i].demand;
		parent->held += account[i].held;
		parent->pinned += account[i].pinned;
		parent->pinned_s += account[i].pinned_s;
	}
	account[0].assoc = &tree->assoc[0];
}

/* Fills order[], in which each account's children are adjacent and come after it. */
static void
list_children(struct active_accounts *active, const struct sw_tree *tree)
{
	active->order = sw_alloc(tree->count, sizeof(struct active_account *));
	active->order[active->count++] = &active->by_assoc[0];
	for (size_t i = 0; i < tree->count; i++) {
		struct active_account *r = &active->by_assoc[i];
		struct active_account *parent = &active->by_assoc[tree->assoc[i].level];

		r->child = active->order + active->count;
		active->count += r->children;
		r->children = 0;
		if (i > 0 && r->jobs > 0)
			parent->child[parent->children++] = r;
	}
}

/* Fills *active, which borrows from the tree. Users whom the tree lacks are added to it. */
static void
find_active(struct active_accounts *active, struct sw_tree *tree, const struct sw_jobs *jobs,
    const struct use *use)
{
	size_t *assoc = assocs_of_jobs(tree, jobs, use);

	*active = (struct active_accounts){
	    .of_job = sw_alloc(jobs->count, sizeof(struct active_account *)),
	    .by_assoc = sw_alloc(tree->count, sizeof *active->by_assoc)};
	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		if (assoc[j] == SW_NONE)
			continue;

		struct active_account *r = active->of_job[j] = &active->by_assoc[assoc[j]];

		r->jobs++;
		r->demand += use[j].demand;
		r->held += use[j].held;
		r->weight += job->weight;
		if (!job->preemptible && use[j].held > 0) {
			r->pinned += use[j].held;
			r->pinned_s += use[j].held * fmax(job->forecast.remaining_s, 0);
		}
	}
	free(assoc);
	sum_up(active->by_assoc, tree);
	list_children(active, tree);
}

static void
free_active(struct active_accounts *active)
{
	free(active->order);
	free(active->of_job);
	free(active->by_assoc);
}

/*
 * Weights are computed as logarithms to base 2. Siblings are sorted by credit, the largest first.
 * One whose credit is g rounds of GPU time below the previous one's is lower by
 * min(GAIN g (1 + g / BEND), MAX_STEP). A factor of 2^MAX_STEP already outbids any job.
 */
#define GAIN 0.5
#define BEND 4.0
#define MAX_STEP 100.0
#define MAX_RANGE 500.0         /* of the logarithms, so that no bid underflows */
#define MAX_LOOKAHEAD_S 86400.0 /* a forecast that is far too long must not delay repayment */
#define USAGE_PENALTY 2.0       /* subtracted for having had all of the siblings' past usage */

static int
by_credit(const void *pa, const void *pb)
{
	const struct active_account *a = *(struct active_account *const *)pa,
				    *b = *(struct active_account *const *)pb;

	if (a->credit_s != b->credit_s)
		return a->credit_s < b->credit_s ? 1 : -1;
	return sw_assoc_order(a->assoc, b->assoc);
}

/* A child's due of the GPUs that its parent holds, less those that it cannot give back. */
static double
shortfall(const struct active_account *parent, const struct active_account *r, double shares)
{
	return fmin(parent->held, parent->all_gpus) * r->shares / shares - r->pinned;
}

/* GPUs that can be taken back go to the largest shortfalls. Returns the largest that is left. */
static double
shortfall_left(const struct active_account *parent, double shares)
{
	double movable = fmin(parent->held, parent->all_gpus) - parent->pinned, level = 0;

	if (movable <= 0)
		return INFINITY;
	for (size_t pass = 0; pass < parent->children; pass++) {
		double sum = 0, count = 0;

		for (size_t k = 0; k < parent->children; k++) {
			double lack = shortfall(parent, parent->child[k], shares);

			sum += lack > level ? lack : 0;
			count += lack > level;
		}
		if (count == 0 || (sum - movable) / count <= level)
			break;
		level = (sum - movable) / count;
	}
	return level;
}

/*
 * Jobs that may not be preempted will go on adding to their account's debt. So predict each child's
 * credit at the time when such jobs end, on average. Otherwise an account that is owed GPU time
 * would take every GPU that comes free, and be overpaid.
 */
static void
predict_credit(const struct active_account *parent)
{
	double shares = 0,
	       ahead_s = parent->pinned > 0
	    ? fmin(parent->pinned_s / parent->pinned, MAX_LOOKAHEAD_S)
	    : 0;

	for (size_t k = 0; k < parent->children; k++)
		shares += parent->child[k]->shares;

	double level = ahead_s > 0 ? shortfall_left(parent, shares) : 0;

	for (size_t k = 0; k < parent->children; k++) {
		struct active_account *r = parent->child[k];

		r->credit_s =
		    r->assoc->credit_s + fmin(shortfall(parent, r, shares), level) * ahead_s;
	}
}

/* Sets the children's log_weight. The largest is made equal to the parent's. */
static void
set_child_weights(const struct active_account *parent, double round_s)
{
	struct active_account **child = parent->child;
	size_t n = parent->children;
	double gpus = parent->gpus / (double)n, usage = 0, behind = 0, best = -INFINITY;
	double round_gpu_s = round_s * fmax(gpus, parent->demand / (double)parent->jobs);

	predict_credit(parent);
	sw_sort(child, n, sizeof(struct active_account *), by_credit);
	for (size_t k = 0; k < n; k++)
		usage += child[k]->assoc->usage;
	for (size_t k = 0; k < n; k++) {
		const struct sw_assoc *a = child[k]->assoc;
		double gap =
		    k == 0 ? 0 : (child[k - 1]->credit_s - child[k]->credit_s) / round_gpu_s;

		behind += fmin(GAIN * gap * (1 + gap / BEND), MAX_STEP);
		child[k]->gpus = gpus;
		child[k]->all_gpus = parent->all_gpus;
		child[k]->log_weight = log2(child[k]->shares) -
		    (usage > 0 ? USAGE_PENALTY * a->usage / usage : 0) - behind;
		best = fmax(best, child[k]->log_weight);
	}
	for (size_t k = 0; k < n; k++)
		child[k]->log_weight += parent->log_weight - best;
}

/* Squeezes only the lower half of the range, since the order of the first few matters most. */
static double
within_range(double log_weight, double least)
{
	double half = MAX_RANGE / 2;

	return log_weight > -half ? log_weight
				  : -half - half * (log_weight + half) / (least + half);
}

void
sw_ledger_set_weights(struct sw_ledger *ledger, struct sw_jobs *jobs,
    const struct sw_cluster *cluster, const struct sw_settings *settings)
{
	struct active_accounts active;
	double least = -MAX_RANGE;

	if (ledger->listed == 0)
		return;

	struct use *use = sw_alloc(jobs->count, sizeof *use);

	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];
		double gpus = job->status == SW_ACTIVE ? job->gpus * sw_job_share(job) : 0;

		use[j] = (struct use){gpus, job->forecast.attained_s > 0 ? gpus : 0};
	}
	find_active(&active, &ledger->tree, jobs, use);
	free(use);
	active.order[0]->gpus = active.order[0]->all_gpus = cluster->up;
	for (size_t k = 0; k < active.count; k++) {
		if (active.order[k]->children > 0)
			set_child_weights(active.order[k], settings->round_s);
		least = fmin(least, active.order[k]->log_weight);
	}
	for (size_t j = 0; j < jobs->count; j++) {
		struct sw_job *job = &jobs->job[j];
		const struct active_account *user = active.of_job[j];

		if (user == NULL || job->weight == 0)
			job->share_weight = job->weight;
		else
			job->share_weight = exp2(within_range(user->log_weight, least)) *
			    job->weight / user->weight;
	}
	free_active(&active);
}

static int
by_demand_per_share(const void *pa, const void *pb)
{
	const struct active_account *a = *(struct active_account *const *)pa,
				    *b = *(struct active_account *const *)pb;
	double x = a->demand / a->shares, y = b->demand / b->shares;

	return x != y ? SW_ORDER(x, y) : sw_assoc_order(a->assoc, b->assoc);
}

/*
 * Divides the parent's GPUs among its children by their shares, giving none more than its demand. A
 * child's credit grows by what it is due less what it holds.
 */
static void
update_credit(const struct active_account *parent, double seconds)
{
	struct active_account **child = parent->child;
	double left = parent->held, shares = 0;

	sw_sort(child, parent->children, sizeof(struct active_account *), by_demand_per_share);
	for (size_t k = parent->children; k-- > 0;)
		child[k]->shares_left = shares += child[k]->shares;
	for (size_t k = 0; k < parent->children; k++) {
		double due =
		    fmin(child[k]->demand, left * child[k]->shares / child[k]->shares_left);

		child[k]->assoc->credit_s += (due - child[k]->held) * seconds;
		left -= due;
	}
}

/* A job's mean use of GPUs between two moments. One that has ended may have no lease. */
static struct use
use_between(const struct sw_job *job, double from, double to)
{
	const struct sw_lease *lease = job->lease;
	bool ended = job->finish <= to,
	     leased = sw_lease_live(lease) || lease->state == SW_STOPPING;
	double end = ended ? job->finish : to, gpus = leased ? lease->place.count : job->gpus;
	double since = leased                       ? lease->since
	    : ended && job->outcome != SW_CANCELLED ? end - fmax(job->run_s, lease->served_s)
						    : end;
	double held = gpus * sw_job_share(job) * fmax(end - fmax(since, from), 0) / (to - from);
	double asked = job->gpus * sw_job_share(job) *
	    fmax(end - fmax(sw_job_start(job), from), 0) / (to - from);

	return (struct use){job->status == SW_ACTIVE ? fmax(asked, held) : held, held};
}

void
sw_ledger_charge(
    struct sw_ledger *ledger, const struct sw_jobs *jobs, const struct sw_settings *settings)
{
	double from = ledger->time, span_s = settings->now - from;
	double decay = settings->half_life_s > 0 ? log(2) / settings->half_life_s : 0;
	struct active_accounts active;

	ledger->time = settings->now;
	if (ledger->listed == 0 || !(span_s > 0))
		return;

	/* What was used early in the span has decayed by its end. */
	double kept = exp(-decay * span_s),
	       seconds = decay > 0 ? -expm1(-decay * span_s) / decay : span_s;
	struct use *use = sw_alloc(jobs->count, sizeof *use);

	for (size_t j = 0; j < jobs->count; j++)
		use[j] = use_between(&jobs->job[j], from, settings->now);
	find_active(&active, &ledger->tree, jobs, use);
	for (size_t i = 0; i < ledger->tree.count; i++) {
		ledger->tree.assoc[i].usage *= kept;
		ledger->tree.assoc[i].credit_s *= kept;
	}
	for (size_t k = 0; k < active.count; k++) {
		active.order[k]->assoc->usage += active.order[k]->held * seconds;
		update_credit(active.order[k], seconds);
	}
	free_active(&active);
	free(use);
}
