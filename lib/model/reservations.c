#include "model/reservations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/name_list.h"
#include "table/reader.h"
#include "table/writer.h"

const struct sw_field sw_reservation_fields[] = {
    {SW_FIELD("reservation", SW_NAME, struct sw_reservation, name)},
    {SW_FIELD("place", SW_NAME, struct sw_reservation, place)},
    {SW_FIELD("start", SW_TIME, struct sw_reservation, start), 0, SW_MAX_SECONDS},
    {SW_FIELD("end", SW_TIME, struct sw_reservation, end), 0, SW_MAX_SECONDS},
    {SW_FIELD("users", SW_NAME, struct sw_reservation, users)},
    {SW_FIELD("accounts", SW_NAME, struct sw_reservation, accounts)},
    {0},
};

int
sw_reservation_check(const struct sw_reservation *r, struct sw_error *e)
{
	if (r->end < r->start)
		return sw_fail(e, "end: %.15g is before start, %.15g", r->end, r->start);
	for (const char *p = r->place;; p++) {
		size_t length = strcspn(p, ",");

		if (strspn(p, " ") == length)
			return sw_fail(
			    e, "place: '%.80s' is not a list like node1,node2:0", r->place);
		if (*(p += length) == '\0')
			return 0;
	}
}

static int
check_row(void *record, size_t line, struct sw_error *e)
{
	((struct sw_reservation *)record)->line = line;
	return sw_reservation_check(record, e);
}

/* A zeroed list is empty. */
struct number_list {
	int *number;
	size_t count, room;
};

static void
add_numbers(struct number_list *list, int first, int count)
{
	for (int i = 0; i < count; i++) {
		list->number = sw_grow(list->number, &list->room, list->count + 1, sizeof(int));
		list->number[list->count++] = first + i;
	}
}

static int
ascending(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Moves the list into the arena, sorted. */
static const int *
keep_numbers(struct number_list *list, struct sw_arena *arena)
{
	sw_sort(list->number, list->count, sizeof(int), ascending);

	const int *kept =
	    list->count > 0 ? sw_arena_copy(arena, list->number, list->count * sizeof(int)) : NULL;

	free(list->number);
	return kept;
}

/* Adds one item of a place, which it may shorten. Returns false if the cluster lacks it. */
static bool
add_item(struct number_list *gpus, struct number_list *nodes, char *item,
    const struct sw_cluster *cluster)
{
	const char *text = item;
	struct sw_gpu_name gpu;
	bool single = sw_gpus_next(&text, &gpu);
	size_t length = single ? (size_t)gpu.length : strlen(item);

	item[length - (!single && item[length - 1] == ':')] = '\0';

	size_t n = sw_index_find(&cluster->index, item);

	if (n == SW_NONE || (single && gpu.index >= cluster->node[n].gpus))
		return false;

	const struct sw_node *node = &cluster->node[n];

	add_numbers(gpus, node->first + (single ? gpu.index : 0), single ? 1 : node->gpus);
	add_numbers(nodes, node->in[SW_BY_NODE], !single);
	return true;
}

static void
resolve(struct sw_reservation *r, struct sw_cluster *cluster, const char *path,
    struct sw_error *warning)
{
	struct number_list gpus = {0}, nodes = {0};

	for (const char *p = r->place; *(p += strspn(p, ", ")) != '\0'; p += strcspn(p, ",")) {
		int length = (int)strcspn(p, ",");

		while (p[length - 1] == ' ')
			length--;
		if (!add_item(&gpus, &nodes, sw_arena_printf(&cluster->arena, "%.*s", length, p),
			cluster) &&
		    warning->text[0] == '\0')
			sw_error_set(warning,
			    "%s:%zu: place: '%.*s' is not in the cluster, where GPUs count from 0; it is passed over",
			    path, r->line, length < 80 ? length : 80, p);
	}
	r->gpus = gpus.count;
	r->nodes = nodes.count;
	r->gpu = keep_numbers(&gpus, &cluster->arena);
	r->node = keep_numbers(&nodes, &cluster->arena);
}

static int
by_name(const void *a, const void *b)
{
	return sw_name_order(
	    ((const struct sw_reservation *)a)->name, ((const struct sw_reservation *)b)->name);
}

int
sw_reservations_read(
    struct sw_cluster *cluster, const char *path, struct sw_error *warning, struct sw_error *e)
{
	static const struct sw_reservation defaults = {.start = NAN, .end = NAN};
	static const struct sw_table table = {.fields = sw_reservation_fields,
	    .required = "reservation place",
	    .key = "reservation",
	    .size = sizeof defaults,
	    .defaults = &defaults,
	    .check = check_row};
	void *records;

	if (path == NULL)
		return 0;

	int status =
	    sw_table_read(&table, path, &records, &cluster->reservations, &cluster->arena, e);

	cluster->reservation = records;
	if (status == -1)
		return -1;
	for (size_t i = 0; i < cluster->reservations; i++)
		resolve(&cluster->reservation[i], cluster, path, warning);
	sw_sort(cluster->reservation, cluster->reservations, sizeof defaults, by_name);
	return 0;
}

int
sw_reservations_write(const struct sw_cluster *cluster, const char *path, struct sw_error *e)
{
	return sw_table_write(sw_reservation_fields, path, cluster->reservation,
	    cluster->reservations, sizeof *cluster->reservation, e);
}

int
sw_reservations_need_now(
    const struct sw_cluster *cluster, const struct sw_jobs *jobs, struct sw_error *e)
{
	for (size_t i = 0; cluster->reservations > 0 && i < jobs->count; i++)
		if (isnan(jobs->job[i].now))
			return sw_jobs_fail(
			    jobs, &jobs->job[i], e, "now: reservations need this column");
	return 0;
}

bool
sw_reservation_holds(const struct sw_reservation *r, double time)
{
	return !(time < r->start) && !(time >= r->end);
}

double
sw_reservations_next_change(const struct sw_cluster *cluster, double now)
{
	double next = INFINITY;

	for (size_t i = 0; i < cluster->reservations; i++) {
		const struct sw_reservation *r = &cluster->reservation[i];

		if (r->start > now || r->end > now)
			next = fmin(next, r->start > now ? r->start : r->end);
	}
	return next;
}

bool
sw_reservation_is_for(const struct sw_reservation *r, const struct sw_job *job)
{
	return (job->user != NULL && sw_name_listed(r->users, job->user, strlen(job->user))) ||
	    (job->account != NULL &&
		sw_name_listed(r->accounts, job->account, strlen(job->account)));
}

static bool
has(const int *list, size_t count, int number)
{
	return count > 0 && bsearch(&number, list, count, sizeof number, ascending) != NULL;
}

bool
sw_reservation_touches(const struct sw_reservation *r, const struct sw_node *node)
{
	bool touches = has(r->node, r->nodes, node->in[SW_BY_NODE]);

	for (int i = 0; i < node->gpus && !touches; i++)
		touches = has(r->gpu, r->gpus, node->first + i);
	return touches;
}

const struct sw_reservation *
sw_reservations_over_lease(const struct sw_cluster *cluster, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->lease->place;

	for (size_t i = 0; i < cluster->reservations; i++) {
		const struct sw_reservation *r = &cluster->reservation[i];

		if (!sw_reservation_holds(r, job->now) || sw_reservation_is_for(r, job))
			continue;

		const struct sw_node *host =
		    place->count == 0 ? sw_gpus_host(place, cluster) : NULL;

		if (host != NULL && has(r->node, r->nodes, host->in[SW_BY_NODE]))
			return r;
		for (int k = 0; k < place->count; k++)
			if (has(r->gpu, r->gpus, place->gpu[k]))
				return r;
	}
	return NULL;
}
