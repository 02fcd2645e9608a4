#include "budget/active_accounts.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_SHARES 1e-12 /* for zero shares, which get only what nobody else wants */

size_t
sw_active_accounts_account(struct sw_tree *tree, const struct sw_job *job)
{
	size_t i = sw_tree_find(tree, job->account, job->account ? NULL : job->user, NULL);

	if (i == SW_NONE)
		return sw_tree_find(tree, SW_OTHERS, NULL, NULL);
	return job->account != NULL ? i : tree->assoc[i].up;
}

size_t
sw_active_accounts_member(struct sw_tree *tree, size_t account, const char *user)
{
	const char *name = tree->assoc[account].account;
	size_t i = sw_tree_find(tree, name, user, NULL);

	return i != SW_NONE ? i : sw_tree_graft(tree, account, name, user);
}

/* The association of each active job with GPUs, or SW_NONE. The tree may grow. */
static size_t *
find_members(struct sw_tree *tree, const struct sw_jobs *jobs)
{
	size_t *member = sw_alloc(jobs->count, sizeof *member);

	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		member[j] = job->status != SW_ACTIVE || job->gpus == 0
		    ? SW_NONE
		    : sw_active_accounts_member(tree, sw_active_accounts_account(tree, job),
			  job->user ? job->user : SW_OTHERS);
	}
	return member;
}

/* Adds each rival to its parent, from the leaves up. */
static void
sum_up(struct sw_active_account *rival, struct sw_tree *tree)
{
	for (size_t i = tree->count - 1; i > 0; i--) {
		struct sw_assoc *a = &tree->assoc[i];
		struct sw_active_account *parent = &rival[a->level];

		if (rival[i].jobs == 0)
			continue;
		rival[i].assoc = a;
		rival[i].shares = a->inherits ? 1 : fmax(a->shares, LEAST_SHARES);
		parent->children++;
		parent->jobs += rival[i].jobs;
		parent->demand += rival[i].demand;
		parent->held += rival[i].held;
		parent->pinned += rival[i].pinned;
		parent->pinned_s += rival[i].pinned_s;
	}
	rival[0].assoc = &tree->assoc[0];
}

/* Lays the children of each rival side by side in order[], which puts parents first. */
static void
line_up(struct sw_active_accounts *rivals, const struct sw_tree *tree)
{
	rivals->order = sw_alloc(tree->count, sizeof(struct sw_active_account *));
	rivals->order[rivals->count++] = &rivals->by_assoc[0];
	for (size_t i = 0; i < tree->count; i++) {
		struct sw_active_account *r = &rivals->by_assoc[i];
		struct sw_active_account *parent = &rivals->by_assoc[tree->assoc[i].level];

		r->child = rivals->order + rivals->count;
		rivals->count += r->children;
		r->children = 0;
		if (i > 0 && r->jobs > 0)
			parent->child[parent->children++] = r;
	}
}

void
sw_active_accounts_gather(
    struct sw_active_accounts *rivals, struct sw_tree *tree, const struct sw_jobs *jobs)
{
	size_t *member = find_members(tree, jobs);

	*rivals = (struct sw_active_accounts){
	    .of_job = sw_alloc(jobs->count, sizeof(struct sw_active_account *)),
	    .by_assoc = sw_alloc(tree->count, sizeof *rivals->by_assoc)};
	for (size_t j = 0; j < jobs->count; j++) {
		const struct sw_job *job = &jobs->job[j];

		if (member[j] == SW_NONE)
			continue;

		struct sw_active_account *r = rivals->of_job[j] = &rivals->by_assoc[member[j]];

		r->jobs++;
		r->demand += job->gpus;
		r->held += job->place.count > 0 ? job->gpus : 0;
		r->weight += job->weight;
		if (!job->preemptible && job->attained_s > 0) {
			r->pinned += job->gpus;
			r->pinned_s += job->gpus * fmax(job->remaining_s, 0);
		}
	}
	free(member);
	sum_up(rivals->by_assoc, tree);
	line_up(rivals, tree);
}

void
sw_active_accounts_free(struct sw_active_accounts *rivals)
{
	free(rivals->order);
	free(rivals->of_job);
	free(rivals->by_assoc);
}
