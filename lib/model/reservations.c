#include "model/reservations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "model/fit.h"
#include "table/rows.h"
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
	if (sw_list_has_blank(r->place, ","))
		return sw_fail(e, "place: '%.80s' is not a list like node1,node2:0", r->place);
	return 0;
}

static int
check_row(void *record, size_t line, struct sw_error *e)
{
	((struct sw_reservation *)record)->line = line;
	return sw_reservation_check(record, e);
}

/* Adds one item of a place, which it may shorten. Returns false if the cluster lacks it. */
static bool
add_item(struct sw_reservation *r, char *item, struct sw_cluster *cluster)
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

	for (int i = 0; i < (single ? 1 : node->gpus); i++)
		*SW_APPEND(r->gpu, r->gpus, &cluster->arena) =
		    node->first + (single ? gpu.index : i);
	if (!single)
		*SW_APPEND(r->node, r->nodes, &cluster->arena) = node->in[SW_BY_NODE];
	return true;
}

static void
resolve(struct sw_reservation *r, struct sw_cluster *cluster, const char *path,
    struct sw_error *warning)
{
	for (struct sw_item i = {.rest = r->place}; sw_list_next(&i, ",");)
		if (!add_item(
			r, sw_arena_span(&cluster->arena, i.text, (size_t)i.length), cluster) &&
		    warning->text[0] == '\0')
			sw_error_set(warning,
			    "%s:%zu: place: '%.*s' is not in the cluster, where GPUs count from 0; it is passed over",
			    path, r->line, i.length < 80 ? i.length : 80, i.text);
	sw_sort_ints(r->gpu, r->gpus);
	sw_sort_ints(r->node, r->nodes);
}

/* One of 64 bits, by the name's bytes. Blanks do not count. */
static uint64_t
bits_of(const char *names)
{
	uint64_t bits = 0, sum = 0;

	for (const char *p = names; p != NULL; p = *p != '\0' ? p + 1 : NULL)
		if (*p == ',' || *p == '\0') {
			bits |= UINT64_C(1) << sum % 64;
			sum = 0;
		} else if (*p != ' ') {
			sum = 11 * sum + (unsigned char)*p;
		}
	return bits;
}

uint64_t
sw_reservation_bits(const struct sw_job *job)
{
	return bits_of(job->user) | bits_of(job->account);
}

static void
list_at(struct sw_node *node, const struct sw_reservation *r, struct sw_arena *arena)
{
	if (node->reservations > 0 && node->reservation[node->reservations - 1] == r)
		return;
	node->reservation = sw_arena_extend(
	    arena, node->reservation, node->reservations, sizeof(struct sw_reservation *));
	node->reservation[node->reservations++] = r;
}

static void
index_by_node(struct sw_cluster *cluster, struct sw_reservation *r)
{
	r->owners = bits_of(r->users) | bits_of(r->accounts);
	for (size_t i = 0; i < r->gpus; i++)
		list_at(&cluster->node[cluster->node_of[r->gpu[i]]], r, &cluster->arena);
	for (size_t i = 0; i < r->nodes; i++)
		list_at(cluster->located[r->node[i]], r, &cluster->arena);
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

	if (path == NULL)
		return 0;
	cluster->reservation =
	    sw_table_read(&table, path, &cluster->reservations, &cluster->arena, e);
	if (cluster->reservation == NULL)
		return -1;
	for (size_t i = 0; i < cluster->reservations; i++)
		resolve(&cluster->reservation[i], cluster, path, warning);
	sw_sort(cluster->reservation, cluster->reservations, sizeof defaults, by_name);
	for (size_t i = 0; i < cluster->reservations; i++)
		index_by_node(cluster, &cluster->reservation[i]);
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
	return sw_list_has(r->users, job->user) || sw_list_has(r->accounts, job->account);
}

static int
ascending(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static bool
has(const int *list, size_t count, int number)
{
	return count > 0 && bsearch(&number, list, count, sizeof number, ascending) != NULL;
}

bool
sw_reservation_has(const struct sw_reservation *r, const struct sw_node *node, int gpu)
{
	return gpu == -1 ? has(r->node, r->nodes, node->in[SW_BY_NODE]) : has(r->gpu, r->gpus, gpu);
}

const struct sw_reservation *
sw_reservations_over_lease(const struct sw_cluster *cluster, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->lease->place;

	for (int k = 0; cluster->reservations > 0 && (k == 0 || k < place->count); k++) {
		const struct sw_node *node = sw_fit_node(cluster, place, k);

		for (size_t i = 0; node != NULL && i < node->reservations; i++) {
			const struct sw_reservation *r = node->reservation[i];

			if (sw_reservation_holds(r, job->now) && !sw_reservation_is_for(r, job) &&
			    sw_reservation_has(r, node, place->count > 0 ? place->gpu[k] : -1))
				return r;
		}
	}
	return NULL;
}
