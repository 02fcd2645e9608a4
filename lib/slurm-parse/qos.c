#include "slurm-parse/qos.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "slurm-parse/listing.h"
#include "table/field.h"

enum { NAME, PRIORITY, USAGE_FACTOR, PREEMPT, USER_TRES, USER_JOBS, ACCOUNT_TRES, TRES, JOBS };
enum { FLAGS = JOBS + 1, ACCOUNT_JOBS, UNMODELLED };

static const char *const names[] = {"Name", "Priority", "UsageFactor", "Preempt", "MaxTRESPU",
    "MaxJobsPU", "MaxTRESPA", "GrpTRES", "GrpJobs", "Flags", "MaxJobsPA", "/GrpTRESMins",
    "/GrpTRESRunMins", "/GrpWall", "/UsageThres", "/MaxJobsAccruePU", "/MaxJobsAccruePA", NULL};

static const struct sw_qos default_qos = {
    .usage_factor = 1, .limit = {{NULL, NAN}, {NULL, NAN}, {NULL, NAN}}};

static int
add_row(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_qos_list *list = context;
	const char *name = sw_listing_cell(l, NAME);
	struct sw_qos qos = default_qos;
	size_t i = list->index.count;

	if (sw_listing_number(l, PRIORITY, 0, UINT32_MAX, &qos.priority, e) == -1 ||
	    sw_listing_number(l, USAGE_FACTOR, 0, 1e9, &qos.usage_factor, e) == -1 ||
	    sw_listing_number(l, USER_JOBS, 0, UINT32_MAX, &qos.limit[SW_PER_USER].jobs, e) == -1 ||
	    sw_listing_number(l, ACCOUNT_JOBS, 0, UINT32_MAX, &qos.limit[SW_PER_ACCOUNT].jobs, e) ==
		-1 ||
	    sw_listing_number(l, JOBS, 0, UINT32_MAX, &qos.limit[SW_IN_ALL].jobs, e) == -1)
		return -1;
	qos.name = sw_arena_text(&list->arena, name);
	qos.preempts = sw_listing_text(l, PREEMPT, &list->arena);
	qos.flags = sw_listing_text(l, FLAGS, &list->arena);
	qos.limit[SW_PER_USER].tres = sw_listing_text(l, USER_TRES, &list->arena);
	qos.limit[SW_PER_ACCOUNT].tres = sw_listing_text(l, ACCOUNT_TRES, &list->arena);
	qos.limit[SW_IN_ALL].tres = sw_listing_text(l, TRES, &list->arena);
	list->unmodelled =
	    sw_listing_name_filled(l, names, UNMODELLED, list->unmodelled, &list->arena);
	if (sw_index_add(&list->index, qos.name, i) != i)
		return sw_listing_fail(l, NAME, e, "'%.80s' is repeated", name);
	*SW_APPEND(list->qos, i, &list->arena) = qos;
	list->top_priority = fmax(list->top_priority, qos.priority);
	return 0;
}

int
sw_qos_read(struct sw_qos_list *list, const char *path, struct sw_error *e)
{
	struct sw_listing l;

	*list = (struct sw_qos_list){.file = path};
	if (path == NULL)
		return 0;
	return sw_listing_each(&l,
	    sw_listing_open(&l, path, names, "Name Priority", "sacctmgr -P show qos", e), add_row,
	    list, e);
}

int
sw_qos_query(struct sw_qos_list *list, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"sacctmgr", "--parsable", "show", "qos", NULL};
	struct sw_listing l;

	*list = (struct sw_qos_list){.file = "sacctmgr"};
	return sw_listing_each(
	    &l, sw_listing_query(&l, argv, names, timeout_s, e), add_row, list, e);
}

static const struct sw_qos *
find(const struct sw_qos_list *list, const char *name)
{
	size_t i = sw_index_find(&list->index, name != NULL ? name : "normal");
	const struct sw_qos *best = NULL;

	if (i != SW_NONE)
		return &list->qos[i];
	for (i = 0; i < list->index.count; i++)
		if (sw_list_has(name, list->qos[i].name) &&
		    (best == NULL || list->qos[i].priority > best->priority))
			best = &list->qos[i];
	return best;
}

int
sw_qos_find(
    const struct sw_qos_list *list, const char *name, struct sw_qos *qos, struct sw_error *e)
{
	const struct sw_qos *found = find(list, name);

	*qos = found != NULL ? *found : default_qos;
	if (found == NULL && name != NULL && list->file != NULL)
		return sw_fail(e, "qos: '%.80s' is not in %s", name, list->file);
	return 0;
}

bool
sw_qos_preempts(const struct sw_qos_list *list, const struct sw_slurm_config *config,
    const char *preemptor, const char *victim)
{
	if (!sw_slurm_config_contains(config, "PreemptType", "qos"))
		return false;
	for (size_t i = 0; i < list->index.count; i++)
		if (sw_list_has(preemptor, list->qos[i].name) &&
		    sw_lists_overlap(victim, list->qos[i].preempts))
			return true;
	return false;
}

/* Sets key[] to the priority that counts for each QOS. */
static void
rank_by_priority(const struct sw_qos_list *list, const struct sw_slurm_config *config,
    const char *merged, double *key)
{
	double highest = 0;

	if (config->qos == 0 || sw_list_has(merged, "ALL"))
		return;
	for (size_t i = 0; i < list->index.count; i++)
		if (sw_list_has(merged, list->qos[i].name))
			highest = fmax(highest, list->qos[i].priority);
	for (size_t i = 0; i < list->index.count; i++)
		key[i] = sw_list_has(merged, list->qos[i].name) ? highest : list->qos[i].priority;
}

/* Puts each QOS just below those that preempt it, if it is not yet. Returns whether one moved. */
static bool
lower_victims(const struct sw_qos_list *list, double *key)
{
	size_t count = list->index.count;
	bool moved = false;

	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < count; b++)
			if (a != b && key[b] >= key[a] &&
			    sw_list_has(list->qos[a].preempts, list->qos[b].name)) {
				key[b] = key[a] - 1 / ((double)count + 1);
				moved = true;
			}
	return moved;
}

static void
find_gaps(struct sw_qos_list *list, const struct sw_slurm_config *config)
{
	struct sw_qos *end = list->qos + list->index.count;
	double weight =
	    config->qos / (config->flags & SW_RAW_QOS ? 1 : fmax(list->top_priority, 1));

	for (struct sw_qos *own = list->qos; own < end; own++) {
		own->points = weight * own->priority;
		own->gap = INFINITY;
		for (const struct sw_qos *other = list->qos; other < end; other++)
			if (other->level > own->level &&
			    !sw_qos_preempts(list, config, other->name, own->name))
				own->gap =
				    fmin(own->gap, weight * (other->priority - own->priority));
	}
}

void
sw_qos_classify(struct sw_qos_list *list, const struct sw_slurm_config *config, const char *merged)
{
	size_t count = list->index.count;
	double *key = sw_alloc(count, sizeof *key), above = INFINITY;

	rank_by_priority(list, config, merged, key);
	if (sw_slurm_config_contains(config, "PreemptType", "qos"))
		for (size_t pass = 0; pass < count && lower_victims(list, key); pass++)
			continue;
	list->levels = 0;
	for (size_t done = 0; done < count; list->levels++) {
		double next = -INFINITY;

		for (size_t i = 0; i < count; i++)
			next = key[i] < above ? fmax(next, key[i]) : next;
		for (size_t i = 0; i < count; i++)
			if (key[i] == next) {
				list->qos[i].level = -list->levels;
				done++;
			}
		above = next;
	}
	free(key);
	if (count > 0)
		find_gaps(list, config);
}

int
sw_qos_class(const struct sw_qos_list *list, const char *name, double tier)
{
	const struct sw_qos *qos = find(list, name);

	return (int)fmax(
	    -SW_MAX_INT, tier * fmax(list->levels, 1) + (qos != NULL ? qos->level : 0));
}

void
sw_qos_free(struct sw_qos_list *list)
{
	sw_index_free(&list->index);
	sw_arena_free(&list->arena);
	*list = (struct sw_qos_list){0};
}
