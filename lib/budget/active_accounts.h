/* The part of the account tree that competes now: the associations with active jobs. */
#ifndef SW_BUDGET_ACTIVE_ACCOUNTS_H
#define SW_BUDGET_ACTIVE_ACCOUNTS_H

#include "fairshare/tree.h"
#include "model/jobs.h"

/* The account of jobs whose account is unknown, and the user of jobs that name none. */
#define SW_OTHERS "*"

struct sw_active_account {
	struct sw_assoc *assoc;
	struct sw_active_account **child; /* in no fixed order */
	size_t children, jobs;
	double shares;       /* above 0 */
	double demand, held; /* GPUs of its active jobs, and of those with a place */
	double weight;       /* for a user: the sum of the jobs' own weights */
	double pinned;       /* GPUs of started jobs that may not be preempted */
	double pinned_s;     /* the GPU-seconds that those jobs still need */

	double gpus, log_weight, shares_left, credit_s; /* scratch space for ledger.c */
};

struct sw_active_accounts {
	struct sw_active_account **order; /* the root, then parents before their children */
	size_t count;
	struct sw_active_account **of_job; /* its user; NULL if it is not active or has no GPUs */
	struct sw_active_account *by_assoc;
};

/* A job's account: its own, or else its user's first, or else SW_OTHERS, which must exist. */
size_t sw_account_of_job(struct sw_tree *tree, const struct sw_job *job);

/* Fills *active, which borrows from the tree. Users whom the tree lacks are added to it. */
void sw_active_accounts_find(
    struct sw_active_accounts *active, struct sw_tree *tree, const struct sw_jobs *jobs);

void sw_active_accounts_free(struct sw_active_accounts *active);

#endif
