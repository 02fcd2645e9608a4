#include "budget/active_accounts.h"

#include <math.h>
#include <stdlib.h>

#define MIN_SHARES 1e-12 /* for zero shares, which get only what nobody else wants */

size_t
sw_account_of_job(struct sw_tree *tree, const struct sw_job *job)
{
	size_t i = sw_tree_find(tree, job->account, job->account ? NULL : job->user, NULL);

	if (i == SW_NONE)
		return sw_tree_find(tree, SW_OTHERS, NULL, NULL);
	return job->account != NULL ? i : tree->assoc[i].up;
}

/* The association of each active job with GPUs, or SW_NONE. The tree may grow. */
static size_t *
assocs_of_jobs(struct sw_tree *tree, const struct sw_jobs *jobs)
{
	size_t *assoc = sw_alloc(jobs->count, sizeof *assoc);

	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		assoc[j] = job->status != SW_ACTIVE || job->gpus == 0
		    ? SW_NONE
		    : sw_tree_ensure_user(tree, sw_account_of_job(tree, job),
			  job->user ? job->user : SW_OTHERS, NULL);
	}
	return assoc;
}

/* Adds each association's totals to its parent's, from the leaves up. */
static void
sum_up(struct sw_active_account *account, struct sw_tree *tree)
{
	for (size_t i = tree->count - 1; i > 0; i--) {
		struct sw_assoc *a = &tree->assoc[i];
		struct sw_active_account *parent = &account[a->level];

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
list_children(struct sw_active_accounts *active, const struct sw_tree *tree)
{
	active->order = sw_alloc(tree->count, sizeof(struct sw_active_account *));
	active->order[active->count++] = &active->by_assoc[0];
	for (size_t i = 0; i < tree->count; i++) {
		struct sw_active_account *r = &active->by_assoc[i];
		struct sw_active_account *parent = &active->by_assoc[tree->assoc[i].level];

		r->child = active->order + active->count;
		active->count += r->children;
		r->children = 0;
		if (i > 0 && r->jobs > 0)
			parent->child[parent->children++] = r;
	}
}

void
sw_active_accounts_find(
    struct sw_active_accounts *active, struct sw_tree *tree, const struct sw_jobs *jobs)
{
	size_t *assoc = assocs_of_jobs(tree, jobs);

	*active = (struct sw_active_accounts){
	    .of_job = sw_alloc(jobs->count, sizeof(struct sw_active_account *)),
	    .by_assoc = sw_alloc(tree->count, sizeof *active->by_assoc)};
	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		if (assoc[j] == SW_NONE)
			continue;

		struct sw_active_account *r = active->of_job[j] = &active->by_assoc[assoc[j]];

		r->jobs++;
		r->demand += job->gpus;
		r->held += job->place.count > 0 ? job->gpus : 0;
		r->weight += job->weight;
		if (!job->preemptible && job->attained_s > 0) {
			r->pinned += job->gpus;
			r->pinned_s += job->gpus * fmax(job->remaining_s, 0);
		}
	}
	free(assoc);
	sum_up(active->by_assoc, tree);
	list_children(active, tree);
}

void
sw_active_accounts_free(struct sw_active_accounts *active)
{
	free(active->order);
	free(active->of_job);
	free(active->by_assoc);
}
