#include "exec-local/smi.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/list.h"
#include "exec-local/proctrack.h"
#include "os/clock.h"
#include "os/process.h"
#include "table/rows.h"
#include "table/writer.h"

#define TIMEOUT_S 30
#define SLOW_S 0.15 /* a call that takes this long is worth saving */
#define KEPT_FACTOR 10
#define LONGEST_KEPT_S 30

enum { MOST_ARGUMENTS = 4 };

static const char *const kinds[] = {"gpu", "process", "complaint", NULL};

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_smi_row, name)

static const struct sw_field fields[] = {
    {COLUMN(kind, SW_WORD), .words = kinds},
    {COLUMN(uuid, SW_TEXT)},
    {COLUMN(number, SW_INT), 0, SW_MAX_INT},
    {COLUMN(text, SW_TEXT)},
    {COLUMN(mem_gib, SW_REAL), 0, 1e9},
    {COLUMN(util, SW_REAL), 0, 1e9},
    {COLUMN(start_ticks, SW_INT64), -1, 1e18},
    {COLUMN(until, SW_TIME), 0, SW_MAX_SECONDS},
    {0},
};

static const struct sw_table table = {.fields = fields,
    .required = "kind number start_ticks until",
    .size = sizeof(struct sw_smi_row),
    .defaults = &(const struct sw_smi_row){.mem_gib = NAN, .util = NAN},
    .strict = true};

static const char *
printable(const char *text, struct sw_arena *arena)
{
	char *copy = text != NULL ? sw_arena_printf(arena, "%.200s", text) : NULL;

	for (char *c = copy; c != NULL && *c != '\0'; c++)
		if (!isprint((unsigned char)*c))
			*c = '?';
	return copy;
}

struct sw_smi_row *
sw_smi_add(struct sw_smi *smi, int kind, const char *uuid, int number, const char *text)
{
	*SW_APPEND(smi->row, smi->count, smi->arena) = (struct sw_smi_row){kind,
	    printable(uuid, smi->arena), number, printable(text, smi->arena), NAN, NAN,
	    .start_ticks = kind == SW_SMI_PROCESS ? sw_proctrack_start_ticks(number) : -1};
	return &smi->row[smi->count - 1];
}

int
sw_smi_run(struct sw_smi *smi, const char *arguments, char **output, struct sw_error *e)
{
	const char *argv[MOST_ARGUMENTS + 2] = {smi->program};

	for (int i = 1; i <= MOST_ARGUMENTS; i++)
		argv[i] = sw_list_take(&arguments, " ", smi->arena);

	struct sw_process p = {.argv = argv, .timeout_s = TIMEOUT_S, .capture_stderr = true};
	double began = sw_clock_seconds();
	int status = sw_process_run(&p, e);
	/* nvidia-smi complains on standard output. */
	char *said = p.err.length > 0 ? p.err.data : p.out.data;

	smi->quickest_s = fmin(smi->quickest_s, sw_clock_seconds() - began);
	*output = sw_arena_text(smi->arena, p.out.data);
	said += strspn(said, " \r\n");
	said[strcspn(said, "\r\n")] = '\0';
	if (status == -1 && *said != '\0')
		sw_error_set(
		    e, "%s: %s", sw_arena_text(smi->arena, e->text), printable(said, smi->arena));
	sw_process_free(&p);
	return status;
}

static bool
read_kept(struct sw_smi *smi, const char *path)
{
	struct sw_error ignored;
	size_t count = 0;
	struct sw_smi_row *row = sw_rows_read(&table, path, &count, smi->arena, &ignored);
	double now = sw_wallclock_now();

	if (row == NULL || count == 0 || row->until <= now || row->until > now + LONGEST_KEPT_S)
		return false;
	smi->row = row;
	for (size_t i = 0; i < count; i++)
		if (row[i].start_ticks == -1 || sw_proc_lives(row[i].number, row[i].start_ticks))
			smi->row[smi->count++] = row[i];
	return true;
}

int
sw_smi_read(struct sw_smi *smi, sw_smi_reader *reader, struct sw_state *state, struct sw_error *e)
{
	const char *path = sw_state_path(state, "exec/smi.tsv");
	double began = sw_clock_seconds();
	struct sw_error ignored;

	*smi = (struct sw_smi){
	    smi->program, &state->arena, .with_models = smi->with_models, .quickest_s = INFINITY};
	if (read_kept(smi, path))
		return 0;
	if (reader(smi, e) == -1)
		return -1;

	double kept_s = fmin(KEPT_FACTOR * (sw_clock_seconds() - began), LONGEST_KEPT_S);

	for (size_t i = 0; i < smi->count; i++)
		smi->row[i].until = floor(sw_wallclock_now() + kept_s);
	if (smi->quickest_s >= SLOW_S)
		sw_table_write(fields, path, smi->row, smi->count, sizeof *smi->row, &ignored);
	return 0;
}
