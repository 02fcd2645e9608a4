#include "predict/measured.h"

#include <math.h>
#include <string.h>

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
sw_measured_parse(
    struct sw_measurements *list, const char *text, struct sw_arena *arena, struct sw_error *e)
{
	for (char *item = text ? sw_arena_text(arena, text) : NULL, *next; item; item = next) {
		struct sw_measurement m = {.epochs = 1};

		if ((next = strchr(item, ',')) != NULL)
			*next++ = '\0';

		char *colon = strrchr(item, ':');

		m.type = scan_count(scan_count(item, &m.batch), &m.gpus);
		if (m.type == NULL || colon == NULL || !sw_number_parse(colon + 1, &m.seconds) ||
		    m.seconds < SW_MIN_EPOCH_S || m.seconds > SW_MAX_SECONDS)
			return sw_fail(e, "measured: '%.80s' is not like 512/4/v100:12.5", item);
		*colon = '\0';
		sw_measured_add(list, m);
	}
	return 0;
}

void
sw_measured_add(struct sw_measurements *list, struct sw_measurement item)
{
	list->item = sw_grow(list->item, &list->room, list->count + 1, sizeof item);
	item.seconds = sw_measurement_epoch_s(&item);
	item.epochs = 1;
	list->item[list->count++] = item;
}

static int
by_time(const void *pa, const void *pb)
{
	const struct sw_measurement *a = pa, *b = pb;
	int order = sw_measurement_order(a, b);

	return order != 0 ? order : (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

void
sw_measured_keep_medians(struct sw_measurements *list)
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
