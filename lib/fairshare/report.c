#include "fairshare/algorithm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table/writer.h"

static bool
is_shown(const struct sw_assoc *a, const char *user)
{
	return user == NULL || (a->user != NULL && strcmp(a->user, user) == 0);
}

static void
write_row(struct sw_writer *w, const struct sw_assoc *a)
{
	sw_put_record(w, sw_assoc_fields, a);
	SW_PUT_NUMBERS(w, a->norm_shares, a->norm_usage, a->effective_usage);
	if (isinf(a->level_fs))
		sw_put_text(w, "inf");
	else
		sw_put_number(w, a->level_fs);
	sw_put_number(w, a->rank > 0 ? (double)a->rank : NAN);
	sw_put_number(w, a->fairshare);
}

int
sw_share_report(struct sw_tree *tree, const struct sw_share_rule *rule, const char *user,
    double target, struct sw_error *e)
{
	struct sw_writer w;

	if (user != NULL && sw_tree_find(tree, NULL, user, NULL) == SW_NONE)
		return sw_fail(e, "%s: there is no user '%.80s'", tree->file, user);
	if (sw_writer_open(&w, NULL, e) == -1)
		return -1;

	double *recovery_s = sw_alloc(tree->count, sizeof *recovery_s);

	for (size_t i = 0; i < tree->count && !isnan(target); i++)
		if (is_shown(&tree->assoc[i], user))
			recovery_s[i] = sw_share_recovery_s(tree, rule, i, target);
	sw_fairshare(tree, rule);
	sw_put_names(&w, sw_assoc_fields);
	sw_writef(&w, "\tnorm_shares\tnorm_usage\teffective_usage\tlevel_fs\trank\tfairshare%s",
	    isnan(target) ? "" : "\trecovery_s");
	sw_put_end(&w);
	for (size_t i = 0; i < tree->count; i++) {
		if (!is_shown(&tree->assoc[i], user))
			continue;
		write_row(&w, &tree->assoc[i]);
		if (!isnan(target))
			sw_put_number(&w, recovery_s[i]);
		sw_put_end(&w);
	}
	free(recovery_s);
	return sw_writer_close(&w, e);
}
