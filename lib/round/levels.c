#include "round/levels.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "round/backup.h"
#include "table/rows.h"

#define FILE_NAME "levels.tsv"

const char *const sw_level_words[] = {"report", "advisory", "preempt", NULL};

static const struct sw_field fields[] = {
    {SW_FIELD("time", SW_TIME, struct sw_level_period, time), 0, SW_MAX_SECONDS},
    {SW_FIELD("level", SW_WORD, struct sw_level_period, level), .words = sw_level_words},
    {0},
};

static const struct sw_table table = {.fields = fields,
    .required = "time level",
    .strict = true,
    .size = sizeof(struct sw_level_period)};

int
sw_levels_read(
    struct sw_state *state, struct sw_level_period **periods, size_t *count, struct sw_error *e)
{
	const char *path = sw_state_path(state, FILE_NAME);
	bool absent = access(path, F_OK) == -1 && errno == ENOENT;

	*count = 0;
	*periods = absent ? NULL : sw_table_read(&table, path, count, &state->arena, e);
	return absent || *periods != NULL ? 0 : -1;
}

int
sw_levels_record(struct sw_state *state, int level, struct sw_error *e)
{
	size_t count;
	struct sw_level_period *period = sw_backup_read(state, FILE_NAME, &table, &count, e);

	if (period == NULL)
		return -1;
	if (count > 0 && period[count - 1].level == level)
		return 0;
	*SW_APPEND(period, count, &state->arena) =
	    (struct sw_level_period){(double)time(NULL), level};
	return sw_backup_write(state, FILE_NAME, &table, period, count, e);
}
