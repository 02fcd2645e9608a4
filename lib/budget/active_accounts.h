/* The part of the account tree that competes now: the associations with active jobs. */
#ifndef SW_BUDGET_ACTIVE_ACCOUNTS_H
#define SW_BUDGET_ACTIVE_ACCOUNTS_H

#include "fairshare/tree.h"
#include "model/jobs.h"

#define SW_OTHERS                                                                                  \
	"*" /* the account of jobs whose own is unknown, and the user of those with none */

struct sw_active_account {
	struct sw_assoc *assoc;
	struct sw_active_account **child; /* in no fixed order */
	size_t children, jobs;
	double shares;       /* above 0 */
	double demand, held; /* GPUs of its active jobs, and of those with a place */
	double weight;       /* the sum of those jobs' own */
	double pinned,
	    pinned_s; /* GPUs that it cannot be made to give up, and their time to come */

	double gpus, bits, shares_on, credit_s; /* for the ledger to work in */
};

struct sw_active_accounts {
	struct sw_active_account **order; /* the root, then parents before their children */
	size_t count;
	struct sw_active_account *
	    *of_job; /* its user's; NULL for one that is not active or has no GPUs */
	struct sw_active_account *by_assoc;
};

/* A job's account: its own, or else its user's first, or else SW_OTHERS, which must exist. */
size_t sw_active_accounts_account(struct sw_tree *tree, const struct sw_job *job);

/* A user's association with an account. One that the tree lacks is added. */
size_t sw_active_accounts_member(struct sw_tree *tree, size_t account, const char *user);

/* Fills *rivals, which borrows from the tree until sw_active_accounts_free. */
void sw_active_accounts_gather(
    struct sw_active_accounts *rivals, struct sw_tree *tree, const struct sw_jobs *jobs);

void sw_active_accounts_free(struct sw_active_accounts *rivals);

#endif
