#include "fairshare/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "table/reader.h"
#include "table/writer.h"

#define ROOT "root"
#define ASSOC(name, type, member) SW_FIELD(name, type, struct sw_assoc, member)

const struct sw_assoc sw_assoc_default = {
    .usage = NAN,
    .priority = NAN,
    .shares = 1,
    .norm_shares = NAN,
    .norm_usage = NAN,
    .effective_usage = NAN,
    .level_fs = NAN,
    .fairshare = NAN,
};

const struct sw_field sw_assoc_fields[] = {
    {ASSOC("account", SW_NAME, account)},
    {ASSOC("user", SW_NAME, user)},
    {ASSOC("parent", SW_NAME, parent)},
    {ASSOC("partition", SW_NAME, partition)},
    {ASSOC("shares", SW_NAME, shares_text)},
    {ASSOC("usage", SW_REAL, usage), 0, SW_MAX_USAGE},
    {ASSOC("priority", SW_REAL, priority), 0, SW_MAX_U32},
    {0},
};

void
sw_tree_add(struct sw_tree *tree, const struct sw_assoc *row)
{
	*SW_PUSH(tree->assoc, tree->count, tree->room) = *row;
}

int
sw_tree_read(struct sw_tree *tree, const char *path, struct sw_error *e)
{
	static const struct sw_field given[] = {
	    {ASSOC("fairshare", SW_REAL, fairshare), 0, 1}, {0}};
	struct sw_assoc row = sw_assoc_default;
	struct sw_reader r;
	int got = sw_reader_open(&r, path, "account", e);

	*tree = (struct sw_tree){0};
	if (got == 0) {
		tree->file = sw_arena_text(&tree->arena, r.lines.name);
		sw_reader_bind(&r, sw_assoc_fields);
		sw_reader_bind(&r, given);
		sw_reader_name_unknown(&r, NULL);
		while ((got = sw_reader_next(&r, &row, &tree->arena, e)) == 1) {
			row.line = r.lines.number;
			sw_tree_add(tree, &row);
			row = sw_assoc_default;
		}
	}
	sw_reader_close(&r);
	return got == -1 ? -1 : sw_tree_link(tree, e);
}

int
sw_tree_write(const struct sw_tree *tree, const char *path, struct sw_error *e)
{
	return sw_table_write(
	    sw_assoc_fields, path, tree->assoc, tree->count, sizeof *tree->assoc, e);
}

/* The index key, valid until the next call: the names with tabs between. Partition "" is any. */
static const char *
key_of(struct sw_tree *tree, const char *account, const char *user, const char *partition)
{
	if (user == NULL)
		return account;

	size_t size = strlen(account) + strlen(user) + (partition ? strlen(partition) : 0) + 3;
	char *end = tree->key = sw_grow(tree->key, &tree->key_room, size, 1);

	end = stpcpy(stpcpy(stpcpy(end, account), "\t"), user);
	if (partition != NULL)
		stpcpy(stpcpy(end, "\t"), partition);
	return tree->key;
}

static size_t
add_to_index(struct sw_tree *tree, size_t i, const char *partition)
{
	const struct sw_assoc *a = &tree->assoc[i];

	return sw_index_add(&tree->index,
	    sw_arena_text(&tree->arena, key_of(tree, a->account, a->user, partition)), i);
}

size_t
sw_tree_find(struct sw_tree *tree, const char *account, const char *user, const char *partition)
{
	size_t i = SW_NONE;

	if (account == NULL) {
		if (user == NULL || (i = sw_index_find(&tree->first_of_user, user)) == SW_NONE)
			return SW_NONE;
		account = tree->assoc[i].account;
	}
	i = sw_index_find(&tree->index, key_of(tree, account, user, partition));
	if (i == SW_NONE && partition != NULL)
		i = sw_index_find(&tree->index, key_of(tree, account, user, NULL));
	return i != SW_NONE ? i : sw_index_find(&tree->index, key_of(tree, account, user, ""));
}

static int
text_order(const char *a, const char *b)
{
	return strcmp(a != NULL ? a : "", b != NULL ? b : "");
}

int
sw_assoc_order(const struct sw_assoc *a, const struct sw_assoc *b)
{
	int order = (a->user == NULL) - (b->user == NULL);

	if (order == 0 && (order = text_order(a->account, b->account)) == 0 &&
	    (order = text_order(a->user, b->user)) == 0)
		order = text_order(a->partition, b->partition);
	return order;
}

static bool
is_root(const struct sw_assoc *a)
{
	return a->user == NULL && strcmp(a->account, ROOT) == 0;
}

/* The root first, then as siblings are ordered; a repeated row comes after the one it repeats. */
static int
by_name(const void *pa, const void *pb)
{
	const struct sw_assoc *a = pa, *b = pb;
	int order = is_root(b) - is_root(a);

	if (order == 0)
		order = sw_assoc_order(a, b);
	return order != 0 ? order : SW_ORDER(a->line, b->line);
}

static int
check_row(struct sw_assoc *a, struct sw_error *e)
{
	const char *text = a->shares_text;

	a->inherits = text != NULL && strcasecmp(text, "parent") == 0 && !is_root(a);
	if (a->inherits)
		a->shares = 0;
	else if (text != NULL &&
	    (!sw_number_parse(text, &a->shares) || a->shares < 0 || a->shares > SW_MAX_U32))
		return sw_fail(e, "shares: '%.60s' is neither a number from 0 to %.0f nor 'parent'",
		    text, SW_MAX_U32);
	if (is_root(a) && a->parent != NULL)
		return sw_fail(e, "parent: a cycle: " ROOT " is the top of the tree");
	if (a->user != NULL && a->parent != NULL && strcmp(a->parent, a->account) != 0)
		return sw_fail(e, "parent: a user's parent is its account, '%.80s'", a->account);
	if (a->user == NULL && a->partition != NULL)
		return sw_fail(e, "partition: only a user's row can have one");
	return 0;
}

/* Sets `up`. The rows must be sorted by name, so that a repeated row follows the first. */
static int
find_parent(struct sw_tree *tree, size_t i, const struct sw_index *accounts, struct sw_error *e)
{
	struct sw_assoc *a = &tree->assoc[i];
	const char *parent = a->user != NULL ? a->account : a->parent != NULL ? a->parent : ROOT;

	if (i > 0 && sw_assoc_order(a, a - 1) == 0)
		return sw_fail(e, "%s: '%.80s' is repeated from line %zu",
		    a->user ? "user" : "account", a->user ? a->user : a->account, a[-1].line);
	if ((a->up = sw_index_find(accounts, parent)) == SW_NONE)
		return sw_fail(e, "%s: '%.80s' is unknown: an account needs a row without a user",
		    a->user ? "account" : "parent", parent);
	a->parent = a->user == NULL && i > 0 ? parent : NULL;
	return 0;
}

static int
check_rows(struct sw_tree *tree, struct sw_error *e)
{
	struct sw_index accounts = {0};
	int status = 0;

	for (size_t i = 0; i < tree->count; i++)
		if (tree->assoc[i].user == NULL)
			sw_index_add(&accounts, tree->assoc[i].account, i);
	for (size_t i = 0; i < tree->count && status == 0; i++)
		if (check_row(&tree->assoc[i], e) == -1 || find_parent(tree, i, &accounts, e) == -1)
			status = sw_fail_in(e, "%s:%zu", tree->file, tree->assoc[i].line);
	sw_index_free(&accounts);
	return status;
}

/* Numbers the rows depth first. Those that the root does not reach are left at 0. */
static size_t *
number_rows(const struct sw_tree *tree)
{
	size_t n = tree->count, *number = sw_alloc(3 * n, sizeof *number), next = 0;
	size_t *child = number + n, *sibling = child + n;

	for (size_t i = n - 1; i > 0; i--) {
		sibling[i] = child[tree->assoc[i].up];
		child[tree->assoc[i].up] = i;
	}
	for (size_t i = child[0]; i != 0;) {
		number[i] = ++next;
		if (child[i] != 0) {
			i = child[i];
			continue;
		}
		while (i != 0 && sibling[i] == 0)
			i = tree->assoc[i].up;
		i = sibling[i];
	}
	return number;
}

/* Row i is not below the root, so its parents lead into a cycle. Names the cycle's last line. */
static int
refuse_cycle(const struct sw_tree *tree, size_t i, struct sw_error *e)
{
	for (size_t step = 0; step < tree->count; step++)
		i = tree->assoc[i].up;

	const struct sw_assoc *last = &tree->assoc[i];

	for (size_t k = last->up; k != i; k = tree->assoc[k].up)
		if (tree->assoc[k].line > last->line)
			last = &tree->assoc[k];
	return sw_fail(e, "%s:%zu: parent: a cycle: '%.80s' would be below itself, through '%.80s'",
	    tree->file, last->line, last->account, last->parent);
}

static int
order_depth_first(struct sw_tree *tree, struct sw_error *e)
{
	size_t *number = number_rows(tree);

	for (size_t i = 1; i < tree->count; i++)
		if (number[i] == 0) {
			free(number);
			return refuse_cycle(tree, i, e);
		}

	struct sw_assoc *ordered = sw_alloc(tree->count, sizeof *ordered);

	for (size_t i = 0; i < tree->count; i++) {
		ordered[number[i]] = tree->assoc[i];
		ordered[number[i]].up = number[tree->assoc[i].up];
	}
	free(tree->assoc);
	free(number);
	tree->assoc = ordered;
	tree->room = tree->count;
	return 0;
}

static void
sum_usage(struct sw_tree *tree)
{
	double *below = sw_alloc(tree->count, sizeof *below);

	for (size_t i = tree->count; i-- > 0;) {
		struct sw_assoc *a = &tree->assoc[i];

		if (isnan(a->usage))
			a->usage = fmin(below[i], SW_MAX_USAGE);
		below[a->up] += a->usage;
	}
	free(below);
}

static void
set_level_and_index(struct sw_tree *tree, size_t i)
{
	struct sw_assoc *a = &tree->assoc[i];

	a->level = tree->assoc[a->up].inherits ? tree->assoc[a->up].level : a->up;
	add_to_index(tree, i, a->partition);
	if (a->partition != NULL)
		add_to_index(tree, i, "");
}

int
sw_tree_link(struct sw_tree *tree, struct sw_error *e)
{
	struct sw_assoc root = sw_assoc_default;
	size_t i = 0;

	root.account = ROOT;
	while (i < tree->count && !is_root(&tree->assoc[i]))
		i++;
	if (i == tree->count)
		sw_tree_add(tree, &root);
	sw_sort(tree->assoc, tree->count, sizeof *tree->assoc, by_name);
	if (check_rows(tree, e) == -1 || order_depth_first(tree, e) == -1)
		return -1;
	sum_usage(tree);
	for (i = 0; i < tree->count; i++) {
		set_level_and_index(tree, i);
		if (tree->assoc[i].user != NULL)
			sw_index_add(&tree->first_of_user, tree->assoc[i].user, i);
	}
	return 0;
}

static size_t
find_or_add(
    struct sw_tree *tree, size_t up, const char *account, const char *user, const char *partition)
{
	size_t i = sw_tree_find(tree, account, user, partition);
	struct sw_assoc row = sw_assoc_default;

	if (i != SW_NONE)
		return i;
	row.account = sw_arena_text(&tree->arena, account);
	row.user = sw_arena_text(&tree->arena, user);
	row.parent = user != NULL ? NULL : ROOT;
	row.priority = tree->assoc[up].priority;
	row.usage = 0;
	row.up = up;
	sw_tree_add(tree, &row);
	set_level_and_index(tree, tree->count - 1);
	return tree->count - 1;
}

size_t
sw_tree_ensure_account(struct sw_tree *tree, const char *account)
{
	return find_or_add(tree, 0, account, NULL, NULL);
}

size_t
sw_tree_ensure_user(struct sw_tree *tree, size_t account, const char *user, const char *partition)
{
	return find_or_add(tree, account, tree->assoc[account].account, user, partition);
}

void
sw_tree_charge(struct sw_tree *tree, size_t assoc, double usage)
{
	for (; assoc != 0; assoc = tree->assoc[assoc].up)
		tree->assoc[assoc].usage += usage;
	tree->assoc[0].usage += usage;
}

void
sw_tree_free(struct sw_tree *tree)
{
	free(tree->assoc);
	free(tree->key);
	sw_index_free(&tree->index);
	sw_index_free(&tree->first_of_user);
	sw_arena_free(&tree->arena);
	*tree = (struct sw_tree){0};
}
