#include "import/mapping.h"

#include <string.h>

#include "base/list.h"
#include "table/spelling.h"

/* A column named batch is not used: it is more often a batch's number than its size. */
#define ANY_LOG "epoch=epoch,batch=batch_size,seconds=epoch_time,seconds=seconds"

/* Where a format has two maps, the one that matches more columns is used. */
static const struct layout {
	const char *formats, *map;
} layouts[] = {
    {"csv",
	"job=job,submit=submit,gpus=gpus,run_s=run_s,start=start,finish=finish,"
	"limit_s=limit_s,weight=weight,user=user,account=account,model=model,outcome=outcome,"
	"preemptible=preemptible"},
    {"philly", "submit=timestamp,gpus=num_gpus,run_s=duration,account=cluster"},
    {"helios",
	"job=job_id,user=user,account=vc,submit=submit_time,gpus=gpu_num,run_s=duration,"
	"outcome=state"},
    /* Its walltime_limit_s is not used: it is a copy of the run time. */
    {"helios",
	"job=job_id,user=user,account=tenant,submit=submit_time:us,gpus=num_chips,"
	"run_s=duration_s,outcome=final_status"},
    {"log", ANY_LOG ",job=job"},
    {"lightning", ANY_LOG ",step=step"},
    {"keras,timm", ANY_LOG},
    {"ultralytics", ANY_LOG ",elapsed=time"},
    {"tensorboard", "epoch=step,clock=wall_time"},
};

/* An entry of a map. An empty column means that the field is not read. */
struct map_entry {
	int field;
	char *column;
	double unit_s; /* 0 if none is named */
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

/* Takes the next entry from a map. Returns 1, 0 at its end, or -1. */
static int
next_entry(struct sw_mapping *m, const char **map, struct map_entry *entry, struct sw_error *e)
{
	const struct sw_field *fields = m->fields;
	const char *names[SW_MAPPING_FIELDS + 1] = {0};
	char *text = sw_list_take(map, ",", &m->arena), *equals;
	int f;

	if (text == NULL)
		return 0;
	if ((equals = strchr(text, '=')) == NULL)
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
	return 1;
}

int
sw_mapping_check(const struct sw_field *fields, const char *map, struct sw_error *e)
{
	struct sw_mapping m = {.fields = fields};
	struct map_entry entry;
	int got;

	while ((got = next_entry(&m, &map, &entry, e)) == 1 && !m.given[entry.field])
		m.given[entry.field] = true;
	sw_mapping_close(&m);
	return got == 1 ? sw_fail(e, "%s is mapped twice", fields[entry.field].name) : got;
}

static int
add_columns(struct sw_index *names, struct sw_mapping *m, const char *map, struct sw_error *e)
{
	int got;

	for (struct map_entry entry; (got = next_entry(m, &map, &entry, e)) == 1;)
		if (entry.column[0] != '\0')
			sw_index_add(names, entry.column, 0);
	return got;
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

static const char *
best_layout(struct sw_mapping *m, const char *format, struct sw_error *e)
{
	const char *best = NULL;
	int most = -1;

	for (const struct layout *l = layouts; l < layouts + SW_COUNT(layouts); l++) {
		struct map_entry entry;
		int found = 0;

		for (const char *map = l->map; next_entry(m, &map, &entry, e) == 1;)
			found += has_column(m, &entry);
		if (found > most && sw_list_has(l->formats, format)) {
			most = found;
			best = l->map;
		}
	}
	return best;
}

int
sw_mapping_open(struct sw_mapping *m, const struct sw_import *im, const struct sw_field *fields,
    struct sw_error *e)
{
	struct sw_index likely = {0};
	struct map_entry entry;

	*m = (struct sw_mapping){.fields = fields};
	for (size_t i = 0; i < SW_COUNT(layouts); i++)
		if (sw_list_has(layouts[i].formats, im->opt.format))
			add_columns(&likely, m, layouts[i].map, e);

	bool opened = add_columns(&likely, m, im->opt.map, e) == 0 &&
	    sw_reader_detect(&m->reader, im->opt.path, &likely, true, e) == 0;

	sw_index_free(&likely);
	if (!opened)
		return -1;
	for (const char *map = im->opt.map; next_entry(m, &map, &entry, e) == 1;) {
		if (entry.column[0] != '\0' && !has_column(m, &entry))
			return sw_reader_missing(&m->reader, entry.column, e);
		if (entry.column[0] != '\0' && !m->given[entry.field])
			use_entry(m, &entry);
		m->given[entry.field] = true;
	}
	for (const char *map = best_layout(m, im->opt.format, e);
	     next_entry(m, &map, &entry, e) == 1;) {
		if (m->wanted[entry.field] == NULL)
			m->wanted[entry.field] = entry.column;
		if (!m->given[entry.field] && !m->mapped[entry.field] && has_column(m, &entry))
			use_entry(m, &entry);
	}
	m->reader.sheet.local_dates = im->opt.zone != NULL;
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
