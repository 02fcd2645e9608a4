#include "predict/measured.h"

#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "model/trajectory.h"

const char *
sw_measured_text(const struct sw_log *log, struct sw_arena *arena)
{
	const char *text = NULL;

	for (size_t i = 0; i < log->measurements; i++) {
		const struct sw_measurement *m = &log->measurement[i];
		char seconds[SW_NUMBER_MAX];

		if (strchr(m->type, ',') != NULL)
			continue;
		sw_number_format(seconds, sw_measurement_epoch_s(m));
		text = sw_arena_printf(arena, "%s%s%d/%d/%s:%s", text ? text : "", text ? "," : "",
		    m->batch, m->gpus, m->type, seconds);
	}
	return text;
}

/* Reads a whole number and its slash. Returns what follows, or NULL. */
static const char *
scan_count(const char *p, int *count)
{
	double value;

	if (p == NULL || (p = sw_number_scan(p, &value)) == NULL || *p != '/' || value < 1 ||
	    value > SW_MAX_INT)
		return NULL;
	*count = (int)value;
	return p + 1;
}

int
sw_models_parse(struct sw_models *models, const char *model, const char *text, struct sw_error *e)
{
	for (char *item; (item = sw_list_take(&text, ",", &models->arena)) != NULL;) {
		struct sw_measurement m = {.epochs = 1};
		char *colon = strrchr(item, ':');

		m.type = scan_count(scan_count(item, &m.batch), &m.gpus);
		if (m.type == NULL || colon == NULL || !sw_number_parse(colon + 1, &m.seconds) ||
		    m.seconds < SW_MIN_EPOCH_S || m.seconds > SW_MAX_SECONDS)
			return sw_fail(e, "measured: '%.80s' is not like 512/4/v100:12.5", item);
		*colon = '\0';
		sw_models_add(models, model, m);
	}
	return 0;
}

void
sw_models_add(struct sw_models *models, const char *model, struct sw_measurement item)
{
	if (model == NULL)
		return;

	size_t known = models->index.count, i = sw_index_add(&models->index, model, known);

	if (i == known)
		models->list =
		    sw_arena_extend(&models->arena, models->list, known, sizeof *models->list);
	item.seconds = sw_measurement_epoch_s(&item);
	item.epochs = 1;
	*SW_APPEND(models->list[i].item, models->list[i].count, &models->arena) = item;
}

static int
by_time(const void *pa, const void *pb)
{
	const struct sw_measurement *a = pa, *b = pb;
	int order = sw_measurement_order(a, b);

	return order != 0 ? order : SW_ORDER(a->seconds, b->seconds);
}

static void
keep_medians(struct sw_measurements *list)
{
	struct sw_measurement *m = list->item;
	size_t kept = 0;

	sw_sort(m, list->count, sizeof *m, by_time);
	for (size_t first = 0, end = 0; first < list->count; first = end) {
		while (end < list->count && sw_measurement_order(&m[first], &m[end]) == 0)
			end++;
		m[first].seconds =
		    (m[(first + end - 1) / 2].seconds + m[(first + end) / 2].seconds) / 2;
		m[kept++] = m[first];
	}
	list->count = kept;
}

void
sw_models_keep_medians(struct sw_models *models)
{
	for (size_t i = 0; i < models->index.count; i++)
		keep_medians(&models->list[i]);
}

struct sw_measurements
sw_models_find(const struct sw_models *models, const char *model)
{
	size_t i = model == NULL ? SW_NONE : sw_index_find(&models->index, model);

	return i == SW_NONE ? (struct sw_measurements){0} : models->list[i];
}

void
sw_models_free(struct sw_models *models)
{
	sw_index_free(&models->index);
	sw_arena_free(&models->arena);
}
