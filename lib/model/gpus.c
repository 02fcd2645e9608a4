#include "model/gpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

bool
sw_gpus_next(const char **text, struct sw_gpu_name *name)
{
	if (*text == NULL)
		return false;

	const char *end = *text + strcspn(*text, ","), *digits = end;
	double index;

	while (digits > *text && digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	if (digits - *text < 2 || digits[-1] != ':' || sw_number_scan(digits, &index) != end ||
	    index >= SW_MAX_NODE_GPUS || (end[0] == ',' && end[1] == '\0'))
		return false;
	*name = (struct sw_gpu_name){*text, (int)(digits - 1 - *text), (int)index};
	*text = end + (*end == ',');
	return true;
}

static int
by_gpu_name(const void *pa, const void *pb)
{
	const struct sw_gpu_name *a = pa, *b = pb;

	if (a->length != b->length)
		return a->length - b->length;

	int order = memcmp(a->node, b->node, (size_t)a->length);

	return order != 0 ? order : a->index - b->index;
}

static struct sw_gpu_name *
sorted_names(const struct sw_gpus *place)
{
	struct sw_gpu_name *name = sw_alloc((size_t)place->count, sizeof *name);
	const char *p = place->text;

	for (int i = 0; i < place->count; i++)
		sw_gpus_next(&p, &name[i]);
	sw_sort(name, (size_t)place->count, sizeof *name, by_gpu_name);
	return name;
}

/* A node name that contains a colon is written with a final colon, to tell it from node:index. */
static bool
is_host(const char *text)
{
	const char *colon = strrchr(text, ':');

	return strchr(text, ',') == NULL && (colon == NULL || colon[1] == '\0');
}

struct sw_gpus
sw_gpus_none(const struct sw_node *node, struct sw_arena *arena)
{
	return (struct sw_gpus){
	    sw_arena_printf(arena, "%s%s", node->name, strchr(node->name, ':') ? ":" : "")};
}

const struct sw_node *
sw_gpus_host(const struct sw_gpus *place, const struct sw_cluster *cluster)
{
	size_t length = strlen(place->text);
	char *name = memcpy(
	    sw_alloc(length + 1, 1), place->text, length - (strchr(place->text, ':') != NULL));
	size_t n = sw_index_find(&cluster->index, name);

	free(name);
	return n == SW_NONE ? NULL : &cluster->node[n];
}

int
sw_gpus_check(struct sw_gpus *place, struct sw_error *e)
{
	struct sw_gpu_name one;
	const char *p = place->text;
	int status = 0;

	for (place->count = 0; sw_gpus_next(&p, &one);)
		place->count++;
	if (p != NULL && *p != '\0' && !is_host(place->text))
		return sw_fail(e, "place: '%.80s' is not a list like node1:0,node1:1", place->text);
	if (place->count < 2)
		return 0;

	struct sw_gpu_name *name = sorted_names(place);

	for (int i = 1; i < place->count && status == 0; i++)
		if (by_gpu_name(&name[i - 1], &name[i]) == 0)
			status = sw_fail(e, "place: %.*s:%d is listed twice", name[i].length,
			    name[i].node, name[i].index);
	free(name);
	return status;
}

void
sw_gpus_resolve(struct sw_gpus *place, const struct sw_cluster *cluster, struct sw_arena *arena)
{
	if (place->gpu != NULL || place->count == 0)
		return;

	int *gpu = sw_arena_alloc(arena, (size_t)place->count * sizeof *gpu);
	char *node = sw_alloc(strlen(place->text) + 1, 1);
	const char *p = place->text;
	struct sw_gpu_name name;

	place->gpu = gpu;
	while (sw_gpus_next(&p, &name)) {
		memcpy(node, name.node, (size_t)name.length);
		node[name.length] = '\0';

		size_t n = sw_index_find(&cluster->index, node);
		bool exists = n != SW_NONE && name.index < cluster->node[n].gpus;

		*gpu++ = exists ? cluster->node[n].first + name.index : -1;
	}
	free(node);
}

struct sw_gpus
sw_gpus_make(const struct sw_cluster *cluster, int *gpu, int count, struct sw_arena *arena)
{
	size_t size = 1, used = 0;

	sw_sort_ints(gpu, (size_t)count);
	for (int i = 0; i < count; i++)
		size += strlen(cluster->node[cluster->node_of[gpu[i]]].name) + sizeof ":4095";

	char *text = sw_arena_alloc(arena, size);

	for (int i = 0; i < count; i++) {
		const struct sw_node *node = &cluster->node[cluster->node_of[gpu[i]]];

		used += (size_t)snprintf(text + used, size - used, "%s%s:%d", i == 0 ? "" : ",",
		    node->name, gpu[i] - node->first);
	}
	return (struct sw_gpus){
	    text, sw_arena_copy(arena, gpu, (size_t)count * sizeof *gpu), count};
}

bool
sw_gpus_same(const struct sw_gpus *a, const struct sw_gpus *b)
{
	if (a->count != b->count)
		return false;
	if (a->text == NULL || b->text == NULL)
		return a->text == b->text;
	if (strcmp(a->text, b->text) == 0)
		return true;
	if (a->count == 0)
		return false;

	struct sw_gpu_name *in_a = sorted_names(a), *in_b = sorted_names(b);
	int i = 0;

	while (i < a->count && by_gpu_name(&in_a[i], &in_b[i]) == 0)
		i++;
	free(in_a);
	free(in_b);
	return i == a->count;
}
