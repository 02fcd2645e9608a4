#include "fairshare/algorithm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AGAVE_HALVING (10000 * 3600.0) /* core-seconds that halve the factor */
#define NO_VAL 4294967294.0            /* Slurm's "no value", which it also sorts by */
#define FULL_DECAY 50.0                /* at this rate x time, exp(-50) of the usage is left */

/* Slurm keeps 1 - 0.693 / half-life each second, which is a little more than a true half-life. */
double
sw_share_decay(const struct sw_share_rule *rule)
{
	if (rule->half_life_s == 0)
		return 0;
	if (rule->algorithm == SW_AGAVE || rule->half_life_s < 1)
		return M_LN2 / fmax(rule->half_life_s, 1e-3);
	return -log1p(-0.693 / rule->half_life_s);
}

/* What the children of an account add up to. Those that inherit add nothing. */
struct level_totals {
	double shares, usage;
};

static double
fraction(double some, double all)
{
	return all > 0 ? some / all : 0;
}

/* An association as Fair Tree sees it. */
struct fair_tree_node {
	long double level_fs; /* Slurm's precision, which decides what is a tie */
	size_t assoc, level;
	bool user, tied;
	double high, low;     /* the range of sshare's factors below it; 0 if there are none */
	bool ties_with_empty; /* it, or a later account tied with it, has no such factors */
};

/* S / U within the level. Zero shares give 0; otherwise zero usage gives infinity. */
static long double
level_fair_share(struct sw_assoc *a, const struct sw_assoc *parent, double level_shares)
{
	long double usage = parent->usage > 0 ? (long double)a->usage / parent->usage : 0;
	long double value;

	a->effective_usage = (double)usage;
	a->norm_shares = a->inherits ? parent->norm_shares : fraction(a->shares, level_shares);
	if (a->inherits)
		return a->user != NULL ? INFINITY : NO_VAL;
	value = a->norm_shares == 0 ? 0 : usage > 0 ? a->norm_shares / usage : INFINITY;
	a->level_fs = (double)value;
	return value;
}

static int
by_level_fs(const void *pa, const void *pb)
{
	const struct fair_tree_node *a = pa, *b = pb;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (a->level_fs != b->level_fs)
		return a->level_fs < b->level_fs ? 1 : -1;
	if (a->user != b->user)
		return b->user - a->user;
	if (!a->user && (a->high != b->high || a->low != b->low))
		return (a->high != b->high ? a->high < b->high : a->low < b->low) ? 1 : -1;
	return SW_ORDER(a->assoc, b->assoc);
}

/*
 * Slurm visits tied accounts in the order in which it loaded them. With --follow-ties we infer that
 * order from the factors that sshare reported; otherwise we go by name. On entry, node[i - 1]
 * belongs to assoc[i].
 */
static void
sort_siblings(const struct sw_tree *tree, struct fair_tree_node *node, size_t nodes)
{
	for (size_t i = nodes; i > 0; i--) {
		struct fair_tree_node *e = &node[i - 1],
				      *up = e->level > 0 ? &node[e->level - 1] : NULL;

		if (e->user)
			e->high = e->low = tree->assoc[i].reported;
		if (up != NULL && e->high > 0) {
			up->low = up->high > 0 ? fmin(up->low, e->low) : e->low;
			up->high = fmax(up->high, e->high);
		}
	}
	sw_sort(node, nodes, sizeof *node, by_level_fs);
	for (size_t k = nodes; k-- > 0;) {
		struct fair_tree_node *e = &node[k];

		e->ties_with_empty = !e->user &&
		    (e->high == 0 ||
			(k + 1 < nodes && e[1].level == e->level && e[1].level_fs == e->level_fs &&
			    e[1].ties_with_empty));
	}
}

/*
 * Visits the sorted nodes depth first, and gives the users falling ranks, starting at their count.
 * A node that ties with the previous sibling repeats the last rank. So does the first child of a
 * tied account.
 */
static void
rank_users(struct sw_tree *tree, struct fair_tree_node *node, size_t nodes, int users)
{
	size_t *end = sw_alloc(tree->count + nodes, sizeof *end), *stack = end + tree->count;
	size_t depth = 0;
	int rank = users, left = users;

	for (size_t k = 0; k < nodes; k++)
		end[node[k].level] = k + 1;
	for (struct fair_tree_node root = {0}, *at = &root;; at = &node[stack[--depth]]) {
		/*
		 * Slurm may have visited the empty account first. Then this one repeats the last
		 * rank, and its reported factor shows that.
		 */
		at->tied |= at->ties_with_empty && lround(at->high * users) == rank;
		if (at->user) {
			rank = at->tied ? rank : left;
			left--;
			tree->assoc[at->assoc].rank = rank;
			tree->assoc[at->assoc].fairshare = rank / (double)users;
		}
		for (size_t k = end[at->assoc]; k > 0 && node[k - 1].level == at->assoc; k--) {
			struct fair_tree_node *child = &node[stack[depth++] = k - 1];
			bool first = k == 1 || child[-1].level != at->assoc;

			child->tied = first ? at->tied : child[-1].level_fs == child->level_fs;
		}
		if (depth == 0)
			break;
	}
	free(end);
}

static void
fair_tree(struct sw_tree *tree, const struct level_totals *level)
{
	struct fair_tree_node *node = sw_alloc(tree->count, sizeof *node);
	int users = 0;

	tree->assoc[0].norm_shares = 0;
	tree->assoc[0].effective_usage = 1;
	for (size_t i = 1; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		node[i - 1] = (struct fair_tree_node){
		    level_fair_share(a, &tree->assoc[a->level], level[a->level].shares), i,
		    a->level, a->user != NULL};
		users += a->user != NULL;
	}
	sort_siblings(tree, node, tree->count - 1);
	rank_users(tree, node, tree->count - 1, users);
	free(node);
}

/*
 * DEPTH_OBLIVIOUS: the parent's ratio of usage to shares, times the association's own ratio among
 * its siblings. If one ratio is above 1 and the other below, the association's own is damped.
 */
static double
oblivious_usage(const struct sw_assoc *a, const struct sw_assoc *parent, double level_usage)
{
	if (a->norm_shares == 0 || parent->effective_usage == 0 || a->norm_usage == 0)
		return a->norm_usage;

	double above = parent->effective_usage / parent->norm_shares;
	double own = a->usage / level_usage * parent->norm_shares / a->norm_shares;
	double power = log(above) * log(own) >= 0 ? 1 : 1 / (1 + pow(5 * log(above), 2));

	return above * pow(own, power) * a->norm_shares;
}

static double
effective_usage(const struct sw_tree *tree, const struct sw_assoc *a,
    const struct level_totals *level, int algorithm)
{
	const struct sw_assoc *parent = &tree->assoc[a->level];

	if (a->level == 0)
		return a->norm_usage;
	if (a->inherits)
		return parent->effective_usage;
	if (algorithm == SW_OBLIVIOUS)
		return oblivious_usage(a, parent, level->usage);
	if (level->shares == 0)
		return parent->effective_usage;
	return a->norm_usage +
	    (parent->effective_usage - a->norm_usage) * (a->shares / level->shares);
}

/* 2^(-effective usage / shares / dampening), with both as parts of the whole cluster's. */
static void
classic(struct sw_tree *tree, const struct level_totals *level, const struct sw_share_rule *rule)
{
	for (size_t i = 0; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		a->norm_shares = i == 0 ? 1
					: tree->assoc[a->level].norm_shares *
			(a->inherits ? 1 : fraction(a->shares, level[a->level].shares));
		a->effective_usage =
		    i == 0 ? 1 : effective_usage(tree, a, &level[a->level], rule->algorithm);
		a->fairshare = a->norm_shares > 0
		    ? exp2(-a->effective_usage / a->norm_shares / rule->dampening)
		    : 0;
	}
}

void
sw_fairshare(struct sw_tree *tree, const struct sw_share_rule *rule)
{
	struct level_totals *level = sw_alloc(tree->count, sizeof *level);

	for (size_t i = 0; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		a->norm_usage = fmin(fraction(a->usage, tree->assoc[0].usage), 1);
		a->fairshare = rule->algorithm == SW_AGAVE
		    ? exp2(-a->usage / AGAVE_HALVING / rule->dampening)
		    : NAN;
		if (i > 0 && !a->inherits) {
			level[a->level].shares += a->shares;
			level[a->level].usage += a->usage;
		}
	}
	if (rule->algorithm == SW_FAIR_TREE)
		fair_tree(tree, level);
	else if (rule->algorithm != SW_AGAVE)
		classic(tree, level, rule);
	free(level);
}

void
sw_share_idle(
    struct sw_tree *tree, const struct sw_share_rule *rule, const char *user, double seconds)
{
	double kept = exp(-sw_share_decay(rule) * seconds);

	for (size_t i = 0; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];
		double before = a->usage;

		if (user != NULL && (a->user == NULL || strcmp(a->user, user) != 0))
			continue;
		a->usage *= kept;
		/* An account keeps at least the user's usage, whatever is lost to rounding. */
		for (struct sw_assoc *above = a; user != NULL && above != tree->assoc;) {
			above = &tree->assoc[above->up];
			above->usage = fmax(above->usage - before, 0) + a->usage;
		}
	}
}

static double
factor_after(struct sw_tree *tree, const struct sw_share_rule *rule, size_t assoc, double seconds,
    const double *usage)
{
	sw_share_idle(tree, rule, tree->assoc[assoc].user, seconds);
	sw_fairshare(tree, rule);
	for (size_t i = 0; i < tree->count; i++)
		tree->assoc[i].usage = usage[i];
	return tree->assoc[assoc].fairshare;
}

double
sw_share_recovery_s(
    struct sw_tree *tree, const struct sw_share_rule *rule, size_t assoc, double target)
{
	double *usage = sw_alloc(tree->count, sizeof *usage), rate = sw_share_decay(rule);
	double too_short = -1, enough = rate > 0 ? ceil(FULL_DECAY / rate) : 0;

	for (size_t i = 0; i < tree->count; i++)
		usage[i] = tree->assoc[i].usage;
	if (factor_after(tree, rule, assoc, 0, usage) >= target)
		enough = 0;
	else if (factor_after(tree, rule, assoc, enough, usage) < target)
		enough = NAN;
	while (enough - too_short > 1) {
		double middle = floor((too_short + enough) / 2);

		if (factor_after(tree, rule, assoc, middle, usage) >= target)
			enough = middle;
		else
			too_short = middle;
	}
	free(usage);
	return enough;
}
