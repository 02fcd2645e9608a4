#include "fairshare/algorithm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AGAVE_HALVING (10000 * 3600.0) /* core-seconds that halve the factor */
#define NO_VAL 4294967294.0            /* Slurm's "no value", which it also sorts by */
#define FORGOTTEN 50.0                 /* after rate x t of this, no usage is left to speak of */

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
struct level {
	double shares, usage;
};

static double
part(double some, double all)
{
	return all > 0 ? some / all : 0;
}

/* An association as Fair Tree sees it. */
struct entry {
	long double level_fs; /* Slurm's precision, which decides what is a tie */
	size_t assoc, level;
	bool user, tied;
	double high, low;  /* the range of the factors reported in an account; 0 if none is */
	bool beside_empty; /* it, or a later account that ties with it, has none */
};

/* S / U within the level. Zero shares give 0; otherwise zero usage gives infinity. */
static long double
level_fair_share(struct sw_assoc *a, const struct sw_assoc *parent, double level_shares)
{
	long double usage = parent->usage > 0 ? (long double)a->usage / parent->usage : 0;
	long double value;

	a->effective_usage = (double)usage;
	a->norm_shares = a->inherits ? parent->norm_shares : part(a->shares, level_shares);
	if (a->inherits)
		return a->user != NULL ? INFINITY : NO_VAL;
	value = a->norm_shares == 0 ? 0 : usage > 0 ? a->norm_shares / usage : INFINITY;
	a->level_fs = (double)value;
	return value;
}

static int
by_level_fs(const void *pa, const void *pb)
{
	const struct entry *a = pa, *b = pb;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (a->level_fs != b->level_fs)
		return a->level_fs < b->level_fs ? 1 : -1;
	if (a->user != b->user)
		return b->user - a->user;
	if (!a->user && (a->high != b->high || a->low != b->low))
		return (a->high != b->high ? a->high < b->high : a->low < b->low) ? 1 : -1;
	return (a->assoc > b->assoc) - (a->assoc < b->assoc);
}

/*
 * Slurm walks tied accounts in the order in which it happened to load them, which only its own
 * factors reveal. Without those the order is that of the names. entry[i - 1] is assoc[i]'s.
 */
static void
sort_entries(const struct sw_tree *tree, struct entry *entry, size_t entries)
{
	for (size_t i = entries; i > 0; i--) {
		struct entry *e = &entry[i - 1], *up = e->level > 0 ? &entry[e->level - 1] : NULL;

		if (e->user)
			e->high = e->low = tree->assoc[i].reported;
		if (up != NULL && e->high > 0) {
			up->low = up->high > 0 ? fmin(up->low, e->low) : e->low;
			up->high = fmax(up->high, e->high);
		}
	}
	sw_sort(entry, entries, sizeof *entry, by_level_fs);
	for (size_t k = entries; k-- > 0;) {
		struct entry *e = &entry[k];

		e->beside_empty = !e->user &&
		    (e->high == 0 ||
			(k + 1 < entries && e[1].level == e->level &&
			    e[1].level_fs == e->level_fs && e[1].beside_empty));
	}
}

/*
 * Walks the sorted entries depth first, and ranks the users from their number down. One that ties
 * with the sibling before it keeps the last rank, as does the first child of an account that ties.
 */
static void
rank_users(struct sw_tree *tree, struct entry *entry, size_t entries, int users)
{
	size_t *end = sw_alloc(tree->count + entries, sizeof *end), *stack = end + tree->count;
	size_t depth = 0;
	int rank = users, left = users;

	for (size_t k = 0; k < entries; k++)
		end[entry[k].level] = k + 1;
	for (struct entry root = {0}, *at = &root;; at = &entry[stack[--depth]]) {
		/* If an empty account came first, the one that ties with it kept the last rank. */
		at->tied |= at->beside_empty && lround(at->high * users) == rank;
		if (at->user) {
			rank = at->tied ? rank : left;
			left--;
			tree->assoc[at->assoc].rank = rank;
			tree->assoc[at->assoc].fairshare = rank / (double)users;
		}
		for (size_t k = end[at->assoc]; k > 0 && entry[k - 1].level == at->assoc; k--) {
			struct entry *child = &entry[stack[depth++] = k - 1];
			bool first = k == 1 || child[-1].level != at->assoc;

			child->tied = first ? at->tied : child[-1].level_fs == child->level_fs;
		}
		if (depth == 0)
			break;
	}
	free(end);
}

static void
fair_tree(struct sw_tree *tree, const struct level *level)
{
	struct entry *entry = sw_alloc(tree->count, sizeof *entry);
	int users = 0;

	tree->assoc[0].norm_shares = 0;
	tree->assoc[0].effective_usage = 1;
	for (size_t i = 1; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		entry[i - 1] = (struct entry){
		    level_fair_share(a, &tree->assoc[a->level], level[a->level].shares), i,
		    a->level, a->user != NULL};
		users += a->user != NULL;
	}
	sort_entries(tree, entry, tree->count - 1);
	rank_users(tree, entry, tree->count - 1, users);
	free(entry);
}

/*
 * The parent's ratio of usage to shares, times the association's own among its siblings. That is
 * damped where it pulls against the parent's.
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
effective_usage(
    const struct sw_tree *tree, const struct sw_assoc *a, const struct level *level, int algorithm)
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
classic(struct sw_tree *tree, const struct level *level, const struct sw_share_rule *rule)
{
	for (size_t i = 0; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		a->norm_shares = i == 0 ? 1
					: tree->assoc[a->level].norm_shares *
			(a->inherits ? 1 : part(a->shares, level[a->level].shares));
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
	struct level *level = sw_alloc(tree->count, sizeof *level);

	for (size_t i = 0; i < tree->count; i++) {
		struct sw_assoc *a = &tree->assoc[i];

		a->norm_usage = fmin(part(a->usage, tree->assoc[0].usage), 1);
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
	double early = -1, late = rate > 0 ? ceil(FORGOTTEN / rate) : 0;

	for (size_t i = 0; i < tree->count; i++)
		usage[i] = tree->assoc[i].usage;
	if (factor_after(tree, rule, assoc, 0, usage) >= target)
		late = 0;
	else if (factor_after(tree, rule, assoc, late, usage) < target)
		late = NAN;
	while (late - early > 1) {
		double middle = floor((early + late) / 2);

		*(factor_after(tree, rule, assoc, middle, usage) >= target ? &late : &early) =
		    middle;
	}
	free(usage);
	return late;
}
