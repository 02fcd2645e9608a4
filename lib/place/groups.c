#include "place/groups.h"

#include <stdlib.h>
#include <string.h>

#include "model/leases.h"

void
sw_groups_init(struct sw_groups *groups, const struct sw_jobs *jobs)
{
	struct sw_index index = {0};

	*groups = (struct sw_groups){
	    .jobs = jobs, .of_job = sw_alloc(jobs->count, sizeof(struct sw_group *))};
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].group != NULL)
			sw_index_add(&index, jobs->job[i].group, index.count);
	groups->count = index.count;
	groups->group = sw_alloc(groups->count, sizeof *groups->group);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->group == NULL ||
		    (job->status != SW_ACTIVE &&
			(job->status == SW_FINISHED || !sw_lease_live(job->lease))))
			continue;

		struct sw_group *g = groups->of_job[i] =
		    &groups->group[sw_index_find(&index, job->group)];

		g->rack = -1;
		g->waiting += job->status == SW_ACTIVE;
		g->hard |= job->shape.spread != SW_ANYWHERE && job->shape.spread_rule != SW_SOFT;
		g->by[job->shape.spread].kept = true;
	}
	sw_index_free(&index);
}

struct sw_group *
sw_groups_of(const struct sw_groups *groups, const struct sw_job *job)
{
	return groups->of_job[job - groups->jobs->job];
}

/* The first entry for this domain or a later one. */
static size_t
position(const struct sw_domain_counts *list, int domain)
{
	size_t low = 0, high = list->count;

	while (low < high)
		if (list->tally[(low + high) / 2].domain < domain)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	return low;
}

int
sw_group_rows(const struct sw_group *group, int level, int domain)
{
	const struct sw_domain_counts *list = &group->by[level];
	size_t i = position(list, domain);

	return i < list->count && list->tally[i].domain == domain ? list->tally[i].rows : 0;
}

static void
tally(struct sw_domain_counts *list, int domain, int sign)
{
	size_t i = position(list, domain);

	if (i == list->count || list->tally[i].domain != domain) {
		list->tally =
		    sw_grow(list->tally, &list->room, list->count + 1, sizeof *list->tally);
		memmove(&list->tally[i + 1], &list->tally[i],
		    (list->count++ - i) * sizeof *list->tally);
		list->tally[i] = (struct sw_domain_count){domain, 0};
	}
	list->tally[i].rows += sign;
}

void
sw_groups_count(
    struct sw_groups *groups, const struct sw_job *job, const struct sw_node *node, int sign)
{
	struct sw_group *g = sw_groups_of(groups, job);

	if (g == NULL)
		return;
	g->waiting -= sign;
	g->racked += job->shape.same_rack ? sign : 0;
	if (g->racked == 0)
		g->rack = -1;
	else if (g->rack == -1)
		g->rack = node->in[SW_BY_RACK];
	for (int level = SW_BY_ZONE; level < SW_LEVELS; level++)
		if (g->by[level].kept)
			tally(&g->by[level], node->in[level], sign);
}

void
sw_groups_free(struct sw_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		for (int level = 0; level < SW_LEVELS; level++)
			free(groups->group[i].by[level].tally);
	free(groups->group);
	free(groups->of_job);
	*groups = (struct sw_groups){0};
}
