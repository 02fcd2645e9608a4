#include "slurm-parse/qos.h"

#include <math.h>
#include <stdlib.h>

#include "slurm-parse/listing.h"

enum { NAME, PRIORITY, USAGE_FACTOR };

static const char *const names[] = {"Name", "Priority", "UsageFactor", NULL};
static const struct sw_qos default_qos = {.usage_factor = 1};

static int
add_row(struct sw_qos_list *list, const struct sw_listing *l, struct sw_error *e)
{
	const char *name = sw_listing_cell(l, NAME);
	struct sw_qos qos = default_qos;
	size_t i = list->index.count;

	if (sw_listing_number(l, PRIORITY, 0, UINT32_MAX, &qos.priority, e) == -1 ||
	    sw_listing_number(l, USAGE_FACTOR, 0, 1e9, &qos.usage_factor, e) == -1)
		return -1;
	if (sw_index_add(&list->index, sw_arena_text(&list->arena, name), i) != i)
		return sw_listing_fail(l, NAME, e, "'%.80s' is repeated", name);
	list->qos = sw_grow(list->qos, &list->room, i + 1, sizeof qos);
	list->qos[i] = qos;
	list->top_priority = fmax(list->top_priority, qos.priority);
	return 0;
}

int
sw_qos_read(struct sw_qos_list *list, const char *path, struct sw_error *e)
{
	struct sw_listing l;
	int status;

	*list = (struct sw_qos_list){.file = path};
	if (path == NULL)
		return 0;
	status = sw_listing_open(&l, path, names, "Name Priority", "sacctmgr -P show qos", e);
	while (status == 0 && (status = sw_listing_next(&l, e)) == 1)
		status = add_row(list, &l, e);
	sw_listing_close(&l);
	return status;
}

int
sw_qos_find(
    const struct sw_qos_list *list, const char *name, struct sw_qos *qos, struct sw_error *e)
{
	size_t i = sw_index_find(&list->index, name != NULL ? name : "normal");

	*qos = i != SW_NONE ? list->qos[i] : default_qos;
	if (i == SW_NONE && name != NULL && list->file != NULL)
		return sw_fail(e, "qos: '%.80s' is not in %s", name, list->file);
	return 0;
}

void
sw_qos_free(struct sw_qos_list *list)
{
	free(list->qos);
	sw_index_free(&list->index);
	sw_arena_free(&list->arena);
	*list = (struct sw_qos_list){0};
}
