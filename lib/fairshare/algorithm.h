/* The fair-share factor of each association, as Slurm works it out. See sw-share(1). */
#ifndef SW_FAIRSHARE_ALGORITHM_H
#define SW_FAIRSHARE_ALGORITHM_H

#include "fairshare/tree.h"

enum sw_algorithm { SW_FAIR_TREE, SW_CLASSIC, SW_OBLIVIOUS, SW_AGAVE };

struct sw_share_rule {
	int algorithm; /* enum sw_algorithm */
	double dampening;
	double half_life_s; /* 0 is no decay */
};

/* The rate of decay: after t seconds, exp(-rate x t) of the usage is left. */
double sw_share_decay(const struct sw_share_rule *rule);

/* Sets every association's norm_shares, norm_usage, effective_usage, level_fs, rank, fairshare. */
void sw_fairshare(struct sw_tree *tree, const struct sw_share_rule *rule);

/*
 * Decays this user's usage as if they ran nothing for so long. Other users' usage stays as it is.
 * If user is NULL, everyone's decays.
 */
void sw_share_idle(
    struct sw_tree *tree, const struct sw_share_rule *rule, const char *user, double seconds);

/*
 * How many whole seconds the association's user must run nothing to reach this factor, or NAN for
 * never. Usage is restored afterwards, but the factors are not: call sw_fairshare again.
 */
double sw_share_recovery_s(
    struct sw_tree *tree, const struct sw_share_rule *rule, size_t assoc, double target);

/*
 * Computes the factors and writes this user's rows, or all if user is NULL, to standard output.
 * Unless target is NAN, recovery_s says how long the user must be idle to reach that factor.
 */
int sw_share_report(struct sw_tree *tree, const struct sw_share_rule *rule, const char *user,
    double target, struct sw_error *e);

#endif
