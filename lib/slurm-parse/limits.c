#include "slurm-parse/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ACCOUNT, USER, PARTITION, TRES, JOBS, USER_JOBS, QOS, CLUSTER, UNMODELLED };

static const char *const names[] = {"Account", "User", "Partition", "GrpTRES", "GrpJobs", "MaxJobs",
    "QOS", "/Cluster", "/GrpTRESMins", "/GrpTRESRunMins", "/GrpWall", NULL};

static const char *
key_of(const char *account, const char *user, const char *partition, struct sw_arena *arena)
{
	return sw_arena_printf(arena, "%s|%s|%s", account, user != NULL ? user : "",
	    partition != NULL ? partition : "");
}

static void
add_usable_qos(struct sw_assoc_limits *list, const char *user, const char *qos)
{
	size_t count = list->users.count, i = sw_index_add(&list->users, user, count);

	if (i == count)
		*SW_APPEND(list->usable_qos, count, &list->arena) = NULL;
	if (!sw_list_is_subset(qos, list->usable_qos[i]))
		list->usable_qos[i] = sw_list_append(list->usable_qos[i], ",", qos, &list->arena);
}

static int
add_row(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_assoc_limits *list = context;

	if (*list->cluster != '\0' && l->place[CLUSTER] != SW_NONE &&
	    strcasecmp(list->cluster, sw_listing_cell(l, CLUSTER)) != 0)
		return 0;

	size_t count = list->index.count,
	       i = sw_index_add(&list->index,
		   key_of(sw_listing_cell(l, ACCOUNT), sw_listing_cell(l, USER),
		       sw_listing_cell(l, PARTITION), &list->arena),
		   count);

	if (i == count)
		list->row = sw_arena_extend(&list->arena, list->row, count, sizeof *list->row);

	struct sw_limit_set *set = list->row[i];

	set[SW_PER_USER] = set[SW_PER_ACCOUNT] = (struct sw_limit_set){NULL, NAN};
	set[SW_IN_ALL] = (struct sw_limit_set){sw_listing_text(l, TRES, &list->arena), NAN};
	list->unmodelled =
	    sw_listing_name_filled(l, names, UNMODELLED, list->unmodelled, &list->arena);
	if (sw_listing_number(l, JOBS, 0, UINT32_MAX, &set[SW_IN_ALL].jobs, e) == -1)
		return -1;
	/* An account's MaxJobs and QOS are defaults, which the rows of its users show. */
	if (sw_listing_text(l, USER, NULL) == NULL)
		return 0;
	if (sw_listing_text(l, QOS, NULL) != NULL)
		add_usable_qos(list, sw_listing_text(l, USER, &list->arena),
		    sw_listing_text(l, QOS, &list->arena));
	return sw_listing_number(l, USER_JOBS, 0, UINT32_MAX, &set[SW_PER_USER].jobs, e);
}

int
sw_assoc_limits_read(
    struct sw_assoc_limits *list, const char *path, const char *cluster, struct sw_error *e)
{
	struct sw_listing l;

	list->cluster = cluster;
	if (path == NULL)
		return 0;
	return sw_listing_each(&l,
	    sw_listing_open(&l, path, names, "Account User", "sacctmgr -P show assoc", e), add_row,
	    list, e);
}

int
sw_assoc_limits_query(
    struct sw_assoc_limits *list, const char *cluster, double timeout_s, struct sw_error *e)
{
	const char *const argv[] = {"sacctmgr", "--parsable", "show", "assoc",
	    sw_arena_printf(&list->arena, "cluster=%s", cluster), NULL};
	struct sw_listing l;

	list->cluster = cluster;
	return sw_listing_each(
	    &l, sw_listing_query(&l, argv, names, timeout_s, e), add_row, list, e);
}

void
sw_assoc_limits_free(struct sw_assoc_limits *list)
{
	sw_index_free(&list->index);
	sw_index_free(&list->users);
	sw_arena_free(&list->arena);
	*list = (struct sw_assoc_limits){0};
}

bool
sw_limits_are_enforced(const struct sw_slurm_config *config)
{
	const char *enforced = sw_slurm_config_value(config, "AccountingStorageEnforce");

	return sw_lists_overlap("limits,safe,all", enforced) ||
	    (*enforced == '\0' && *sw_slurm_config_value(config, "AccountingStorageType") == '\0');
}

const char *
sw_assoc_usable_qos(
    const struct sw_assoc_limits *list, const struct sw_slurm_config *config, const char *user)
{
	size_t i = user != NULL ? sw_index_find(&list->users, user) : SW_NONE;

	return i != SW_NONE &&
		sw_lists_overlap(
		    "qos,all", sw_slurm_config_value(config, "AccountingStorageEnforce"))
	    ? list->usable_qos[i]
	    : NULL;
}

const char *
sw_limit_unit(const struct sw_limit *limit)
{
	return limit->tres == NULL ? "jobs" : strcmp(limit->tres, "gres/gpu") == 0 ? "gpus" : NULL;
}

struct limit_walk {
	const struct sw_limit_search *search;
	const char *set[SW_LIMIT_KINDS]; /* lists of what a QOS has limited so far */
	bool of_qos;
};

/* Of the same kind of limit on the same resource, that of the first QOS is the only one. */
static void
report(struct limit_walk *w, int kind, struct sw_limit limit, const char *tres, double most)
{
	const struct sw_limit_search *s = w->search;
	const char *counted = tres != NULL ? tres : "jobs";

	if (isnan(most) || sw_list_has(w->set[kind], counted))
		return;
	limit.tres = tres != NULL ? counted = sw_arena_text(s->arena, tres) : NULL;
	limit.most = most;
	limit.percent &= tres != NULL;
	if (w->of_qos)
		w->set[kind] = sw_list_append(w->set[kind], ",", counted, s->arena);
	s->found(s->context, &limit);
}

static void
report_set(struct limit_walk *w, int kind, struct sw_limit limit, const struct sw_limit_set *set)
{
	struct sw_error ignored;
	struct sw_tres tres;

	if (sw_tres_read(set->tres, SW_TRES_LIMITS, &tres, &ignored) == 0)
		for (int i = 0; i < tres.count; i++)
			report(w, kind, limit, tres.item[i].name, tres.item[i].value);
	report(w, kind, limit, NULL, set->jobs);
}

static const char *
scope_of(struct limit_walk *w, const char *kind, const char *name, const char *owner)
{
	return sw_arena_printf(w->search->arena, "%s/%s%s%s", kind, name, owner != NULL ? "/" : "",
	    owner != NULL ? owner : "");
}

/* `partition` is that whose QOS this is, or NULL for the job's own. */
static void
report_qos(struct limit_walk *w, const struct sw_slurm_job *job, const struct sw_qos *qos,
    const char *partition)
{
	const char *owner[SW_LIMIT_KINDS] = {
	    [SW_PER_USER] = job->user, [SW_PER_ACCOUNT] = job->account};

	for (int kind = 0; qos != NULL && kind < SW_LIMIT_KINDS; kind++)
		if (qos->limit[kind].tres != NULL || !isnan(qos->limit[kind].jobs))
			report_set(w, kind,
			    (struct sw_limit){
				scope_of(w, kind == SW_PER_ACCOUNT ? "qos-account" : "qos",
				    qos->name, owner[kind]),
				.percent = sw_list_has(qos->flags, "Relative"),
				.partition = partition},
			    &qos->limit[kind]);
}

/* Returns whether there is such an association. */
static bool
report_association(
    struct limit_walk *w, const char *account, const char *user, const char *partition)
{
	const struct sw_limit_search *s = w->search;
	size_t i = sw_index_find(&s->assoc->index, key_of(account, user, partition, s->arena));

	if (i == SW_NONE)
		return false;

	struct sw_limit limit = {scope_of(w, "account", account, user)};

	if (partition != NULL)
		limit.scope = sw_list_append(limit.scope, "/", partition, s->arena);
	report_set(w, SW_IN_ALL, limit, &s->assoc->row[i][SW_IN_ALL]);
	limit.scope = sw_list_append(limit.scope, "/", "max", s->arena);
	report_set(w, SW_PER_USER, limit, &s->assoc->row[i][SW_PER_USER]);
	return true;
}

static const struct sw_qos *
qos_named(const struct sw_qos_list *list, const char *name)
{
	size_t i = name != NULL ? sw_index_find(&list->index, name) : SW_NONE;

	return i != SW_NONE ? &list->qos[i] : NULL;
}

void
sw_limits_find(
    const struct sw_limit_search *s, const struct sw_slurm_job *job, const char *partition_qos)
{
	const struct sw_qos *own = qos_named(s->qos, job->qos != NULL ? job->qos : "normal");
	struct limit_walk w = {s, .of_qos = true};
	bool overrides = own != NULL && sw_list_has(own->flags, "OverPartQOS");

	report_qos(&w, job, overrides ? own : NULL, NULL);
	report_qos(&w, job, qos_named(s->qos, partition_qos), job->partition);
	report_qos(&w, job, own, NULL);
	w.of_qos = false;
	if (job->account == NULL || s->assoc->index.count == 0)
		return;
	report_association(&w, job->account, NULL, NULL);
	for (size_t i = s->tree->count > 0 ? sw_tree_find(s->tree, job->account, NULL, NULL) : 0;
	     i != SW_NONE && i != 0;) {
		i = s->tree->assoc[i].up;
		report_association(&w, s->tree->assoc[i].account, NULL, NULL);
	}
	if (job->user != NULL && !report_association(&w, job->account, job->user, job->partition))
		report_association(&w, job->account, job->user, NULL);
}
