#include "slurm-parse/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/number.h"
#include "slurm-parse/values.h"

/* No cell serves two columns: squeue has two named JOBID, and they are taken in turn. */
void
sw_listing_find_columns(struct sw_listing *l, const char *const *names)
{
	size_t count = sw_list_count(names);
	bool *taken = sw_arena_alloc(&l->arena, l->columns * sizeof *taken);

	l->place = sw_arena_alloc(&l->arena, count * sizeof *l->place);
	for (size_t i = 0; i < count; i++) {
		l->place[i] = SW_NONE;
		for (const char *rest = names[i], *name;
		     (name = sw_list_take(&rest, "/", &l->arena)) != NULL;)
			for (size_t c = 0; c < l->columns && l->place[i] == SW_NONE; c++)
				if (!taken[c] && strcasecmp(l->header[c], name) == 0)
					taken[l->place[i] = c] = true;
	}
}

int
sw_listing_next(struct sw_listing *l, struct sw_error *e)
{
	return l->next_row(l, e);
}

int
sw_listing_each(struct sw_listing *l, int opened,
    int (*add)(void *context, const struct sw_listing *l, struct sw_error *e), void *context,
    struct sw_error *e)
{
	int status = opened;

	while (status == 0 && (status = sw_listing_next(l, e)) == 1)
		status = add(context, l, e);
	sw_listing_close(l);
	return status;
}

const char *
sw_listing_cell(const struct sw_listing *l, size_t column)
{
	size_t c = l->place[column];

	return c == SW_NONE ? "" : l->cell[c] + strspn(l->cell[c], " ");
}

const char *
sw_listing_text(const struct sw_listing *l, size_t column, struct sw_arena *arena)
{
	const char *text = sw_listing_cell(l, column);

	if (*text == '\0' || strcasecmp(text, "(null)") == 0 || strcmp(text, "N/A") == 0)
		return NULL;
	return arena != NULL ? sw_arena_text(arena, text) : text;
}

int
sw_listing_fail_at(const struct sw_listing *l, size_t column, struct sw_error *e)
{
	if (column != SW_NONE && l->place[column] != SW_NONE)
		sw_error_prefix(e, "%s", l->header[l->place[column]]);
	if (l->terminator != NULL)
		return sw_fail_in(e, "%s: row %zu (%.40s)", l->name, l->line, l->cell[0]);
	return sw_fail_in(e, "%s:%zu", l->name, l->line);
}

const char *
sw_listing_name_filled(const struct sw_listing *l, const char *const *names, size_t first,
    const char *list, struct sw_arena *arena)
{
	for (size_t c = first; names[c] != NULL; c++) {
		const char *name = names[c] + (names[c][0] == '/');

		if (sw_listing_text(l, c, NULL) != NULL &&
		    (list == NULL || strstr(list, name) == NULL))
			list = sw_list_append(list, ", ", name, arena);
	}
	return list;
}

int
sw_listing_number(const struct sw_listing *l, size_t column, double min, double max, double *value,
    struct sw_error *e)
{
	const char *text = sw_listing_cell(l, column);

	if (sw_slurm_absent(text) ||
	    (sw_number_parse(text, value) && *value >= min && *value <= max))
		return 0;
	return sw_listing_fail(
	    l, column, e, "'%.60s' is not a number from %.15g to %.15g", text, min, max);
}

int
sw_listing_uid(const struct sw_listing *l, size_t column, long long *uid, struct sw_error *e)
{
	double value = (double)*uid;
	int status = sw_listing_number(l, column, 0, UINT32_MAX, &value, e);

	*uid = status == 0 ? (long long)value : -1;
	return status;
}

static int
parse_cell(const struct sw_listing *l, size_t column,
    int (*parse)(const char *, double *, struct sw_error *), double *value, struct sw_error *e)
{
	double parsed;

	if (parse(sw_listing_cell(l, column), &parsed, e) == -1)
		return sw_listing_fail_at(l, column, e);
	if (!isnan(parsed))
		*value = parsed;
	return 0;
}

int
sw_listing_time(const struct sw_listing *l, size_t column, double *value, struct sw_error *e)
{
	return parse_cell(l, column, sw_slurm_time, value, e);
}

int
sw_listing_duration(const struct sw_listing *l, size_t column, double *value, struct sw_error *e)
{
	return parse_cell(l, column, sw_slurm_duration, value, e);
}

void
sw_listing_close(struct sw_listing *l)
{
	sw_lines_close(&l->lines);
	free(l->row.data);
	free(l->ahead.data);
	free(l->edge);
	sw_arena_free(&l->arena);
	*l = (struct sw_listing){0};
}
