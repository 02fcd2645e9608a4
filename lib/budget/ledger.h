/*
 * The stage between sw-estimate and sw-solve: weights that make the market deliver the shares. A
 * weight alone cannot, since bids also depend on the jobs. So the ledger keeps what each
 * association is owed, and weights lean towards it until it is paid. See sw-budget(1).
 */
#ifndef SW_BUDGET_LEDGER_H
#define SW_BUDGET_LEDGER_H

#include "fairshare/tree.h"
#include "model/jobs.h"

/* A zeroed ledger has no accounts, and then weighing and settling do nothing. */
struct sw_ledger {
	struct sw_tree tree;
	size_t listed; /* the associations of the accounts table; the rest came with jobs */
	double time;   /* of the last round that was settled, or NAN */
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

/* Sets each job's share_weight from the active jobs alone. It changes no balance. */
void sw_ledger_weigh(struct sw_ledger *ledger, struct sw_jobs *jobs,
    const struct sw_cluster *cluster, const struct sw_settings *settings);

/*
 * Books the round that starts now, in which the active jobs with a `place` run. Call it once the
 * round is decided. A second call for the same time books nothing.
 */
void sw_ledger_settle(
    struct sw_ledger *ledger, const struct sw_jobs *jobs, const struct sw_settings *settings);

/* The first active job whose account is not in the accounts table, or NULL. */
const struct sw_job *sw_ledger_unknown_account(
    struct sw_ledger *ledger, const struct sw_jobs *jobs);

void sw_ledger_free(struct sw_ledger *ledger);

#endif
