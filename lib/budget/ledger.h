/*
 * The stage between sw-estimate and sw-solve. It sets job weights so that each account gets its
 * share of GPU time. Fixed weights would not do that, because bids also depend on the jobs. So the
 * ledger records the GPU time that each association is owed, and raises its weight until that is
 * repaid. See sw-budget(1).
 */
#ifndef SW_BUDGET_LEDGER_H
#define SW_BUDGET_LEDGER_H

#include "fairshare/tree.h"
#include "model/jobs.h"

/* The account of jobs whose account is unknown, and the user of jobs that name none. */
#define SW_LEDGER_OTHERS "*"

/* A zeroed ledger has no accounts: it sets no weights and charges nothing. */
struct sw_ledger {
	struct sw_tree tree;
	size_t listed; /* associations from the accounts table; later ones were added for jobs */
	double time;   /* up to which it has charged, or NAN */
};

/*
 * Reads sw-accounts(5) and sw-usage(5). Either may be NULL, and usage without accounts is not
 * read. Release the ledger with sw_ledger_free, even after a failure.
 */
int sw_ledger_read(
    struct sw_ledger *ledger, const char *accounts, const char *usage, struct sw_error *e);

/* Writes those of the two tables whose path is not NULL, if there are accounts. */
int sw_ledger_write(
    const struct sw_ledger *ledger, const char *accounts, const char *usage, struct sw_error *e);

/* A job's account in a ledger's tree: its own, or else its user's first, or else that of others. */
size_t sw_ledger_account(struct sw_tree *tree, const struct sw_job *job);

/* Sets each job's share_weight from the active jobs alone. It changes no balance. */
void sw_ledger_set_weights(struct sw_ledger *ledger, struct sw_jobs *jobs,
    const struct sw_cluster *cluster, const struct sw_settings *settings);

/*
 * Charges the time from the ledger's to now to the jobs that ran in it, by their leases as they
 * were before this round's decision. A ledger without a time only gets one.
 */
void sw_ledger_charge(
    struct sw_ledger *ledger, const struct sw_jobs *jobs, const struct sw_settings *settings);

/* Warns of the first unfinished job whose account is not in the accounts table. */
void sw_ledger_name_unknown(struct sw_ledger *ledger, const struct sw_jobs *jobs);

void sw_ledger_free(struct sw_ledger *ledger);

#endif
