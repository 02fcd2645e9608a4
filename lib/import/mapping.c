#include "import/mapping.h"

#include <string.h>

#include "table/spelling.h"

/* An entry of a map. An empty column means that the field is not read. */
struct map_entry {
	int field;
	char *column;
	double unit_s; /* 0 if none is named */
	struct map_entry *next;
};

static double
cut_unit(char *column)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600},
	    {"d", 86400}};
	char *colon = strrchr(column, ':');

	for (size_t i = 0; colon != NULL && i < SW_COUNT(units); i++)
		if (strcmp(colon + 1, units[i].name) == 0) {
			*colon = '\0';
			return units[i].seconds;
		}
	return 0;
}

static int
parse_entry(struct map_entry *entry, const struct sw_field *fields, char *text, struct sw_error *e)
{
	const char *names[SW_MAPPING_FIELDS + 1] = {0};
	char *equals = strchr(text, '=');
	int f;

	if (equals == NULL)
		return sw_fail(e, "'%.80s' is not of the form NAME=COLUMN", text);
	*equals = '\0';
	sw_spelling_normalize(text);
	for (size_t i = 0; fields[i].name != NULL; i++)
		names[i] = fields[i].name;
	if (sw_field_parse_plain(
		&(struct sw_field){.type = SW_WORD, .words = names}, text, &f, NULL, e) == -1)
		return sw_fail_in(e, "before the '='");
	*entry = (struct map_entry){f, equals + 1, cut_unit(equals + 1)};
	if (entry->unit_s != 0 && fields[f].type != SW_TIME && fields[f].type != SW_SECONDS)
		return sw_fail(e, "%s is not a time, so it takes no unit", text);
	sw_spelling_normalize(entry->column);
	return 0;
}

/* Sets *list to the map's entries, in the arena. */
static int
parse_map(struct map_entry **list, const struct sw_field *fields, const char *map,
    struct sw_arena *arena, struct sw_error *e)
{
	char *rest, *copy = sw_arena_text(arena, map != NULL ? map : "");

	*list = NULL;
	for (char *text = strtok_r(copy, ",", &rest); text != NULL;
	     text = strtok_r(NULL, ",", &rest)) {
		*list = sw_arena_alloc(arena, sizeof **list);
		if (parse_entry(*list, fields, text, e) == -1)
			return -1;
		list = &(*list)->next;
	}
	return 0;
}

int
sw_mapping_check(const struct sw_field *fields, const char *map, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct map_entry *list;
	bool seen[SW_MAPPING_FIELDS] = {0};
	int status = parse_map(&list, fields, map, &arena, e);

	for (; status == 0 && list != NULL; list = list->next) {
		if (seen[list->field])
			status = sw_fail(e, "%s is mapped twice", fields[list->field].name);
		seen[list->field] = true;
	}
	sw_arena_free(&arena);
	return status;
}

static void
add_columns(struct sw_index *names, const struct map_entry *list)
{
	for (; list != NULL; list = list->next)
		if (list->column[0] != '\0')
			sw_index_add(names, list->column, 0);
}

static bool
has_column(const struct sw_mapping *m, const struct map_entry *entry)
{
	return entry->column[0] != '\0' && sw_reader_column(&m->reader, entry->column) != SW_NONE;
}

/* Binds our field under the file's column name, which messages then use. */
static void
use_entry(struct sw_mapping *m, const struct map_entry *entry)
{
	struct sw_field *bound = m->bound;

	while (bound->name != NULL)
		bound++;
	*bound = m->fields[entry->field];
	bound->name = entry->column;
	if (entry->unit_s != 0) {
		bound->type = SW_REAL;
		bound->min /= entry->unit_s;
		bound->max /= entry->unit_s;
	}
	m->unit_s[entry->field] = entry->unit_s;
	m->mapped[entry->field] = true;
}

static int
use_map(struct sw_mapping *m, const struct map_entry *list, struct sw_error *e)
{
	for (; list != NULL; list = list->next) {
		if (list->column[0] != '\0' && !has_column(m, list))
			return sw_reader_missing(&m->reader, list->column, e);
		if (list->column[0] != '\0' && !m->given[list->field])
			use_entry(m, list);
		m->given[list->field] = true;
	}
	return 0;
}

static size_t
columns_found(const struct sw_mapping *m, const struct map_entry *list)
{
	size_t found = 0;

	for (; list != NULL; list = list->next)
		found += has_column(m, list);
	return found;
}

/* Maps the fields that the user's map left open. */
static void
use_layout(struct sw_mapping *m, const struct map_entry *list)
{
	for (; list != NULL; list = list->next) {
		if (m->wanted[list->field] == NULL)
			m->wanted[list->field] = list->column;
		if (!m->given[list->field] && !m->mapped[list->field] && has_column(m, list))
			use_entry(m, list);
	}
}

int
sw_mapping_open(struct sw_mapping *m, const struct sw_import *im, const struct sw_field *fields,
    const char *const *layouts, struct sw_error *e)
{
	struct sw_index likely = {0};
	struct map_entry *map, *layout[2] = {0};

	*m = (struct sw_mapping){.fields = fields};
	if (parse_map(&map, fields, im->opt.map, &m->arena, e) == -1)
		return -1;
	add_columns(&likely, map);
	for (size_t i = 0; i < SW_COUNT(layout) && layouts[i] != NULL; i++)
		if (parse_map(&layout[i], fields, layouts[i], &m->arena, e) == 0)
			add_columns(&likely, layout[i]);

	int status = sw_reader_detect(&m->reader, im->opt.path, &likely, true, e);

	sw_index_free(&likely);
	if (status == -1 || use_map(m, map, e) == -1)
		return -1;
	use_layout(m, layout[columns_found(m, layout[1]) > columns_found(m, layout[0])]);
	sw_reader_bind(&m->reader, m->bound);
	return 0;
}

int
sw_mapping_require(const struct sw_mapping *m, int field, struct sw_error *e)
{
	const char *name = m->fields[field].name;
	const char *wanted = m->wanted[field] != NULL ? m->wanted[field] : name;
	const char *closest = sw_reader_closest(&m->reader, wanted);

	if (m->mapped[field])
		return 0;
	return sw_reader_fail(&m->reader, e,
	    "%s: the column is missing; name it with --map %s=%.80s", wanted, name,
	    closest != NULL && !m->given[field] ? closest : "COLUMN");
}

int
sw_mapping_next(struct sw_mapping *m, struct sw_import *im, void *record, struct sw_error *e)
{
	int got = sw_reader_next(&m->reader, record, NULL, e);

	if (got != 1)
		return got;
	im->rows++;
	for (size_t i = 0; m->fields[i].name != NULL; i++)
		if (m->unit_s[i] != 0)
			*(double *)((char *)record + m->fields[i].offset) *= m->unit_s[i];
	return 1;
}

void
sw_mapping_close(struct sw_mapping *m)
{
	sw_reader_close(&m->reader);
	sw_arena_free(&m->arena);
}
