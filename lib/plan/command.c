#include "plan/command.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"
#include "table/reader.h"
#include "table/writer.h"

const struct sw_stage_name sw_stage_names[SW_STAGES] = {
    {SW_PREDICT, "predict", "predict-cmd", "job attained_s remaining_s"},
    {SW_ESTIMATE, "estimate", "estimate-cmd", "job status rho"},
    {SW_BUDGET, "budget", "budget-cmd", "job weight?"},
    {SW_SOLVE, "solve", "policy-cmd", "job r0"},
    {SW_PLACE, "place", "place-cmd", "job place?"},
    {SW_LEASE, "lease", "lease-cmd", "job action place?"},
};

unsigned
sw_commands_stages(const struct sw_commands *commands)
{
	unsigned stages = 0;

	for (int i = 0; i < SW_STAGES; i++)
		stages |= commands->text[i] != NULL ? sw_stage_names[i].stage : 0;
	return stages;
}

/* Writes an epoch log again, row by row, as a plain table. */
static int
copy_epochs(const char *from, const char *to, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(to);
	struct sw_reader r;
	struct sw_epoch unused;
	int got = sw_reader_open(&r, from, "job", e) == -1 ? -1 : 1;

	sw_reader_bind(&r, sw_epoch_fields);
	for (char **cell = r.header; got == 1; cell = r.cell) {
		sw_put_row(&w, cell, r.columns);
		got = sw_reader_next(&r, &unused, NULL, e);
	}
	if (got == 0)
		got = sw_writer_close(&w, e);
	sw_writer_abandon(&w);
	sw_reader_close(&r);
	return got;
}

/* In memory a log is only a summary, so a command gets the rows themselves if there are any. */
int
sw_command_prepare(struct sw_tmpdir *scratch, const struct sw_snapshot *s, struct sw_error *e)
{
	if (sw_tmpdir_open(scratch, e) == -1 || sw_snapshot_write(s, scratch->folder, e) == -1)
		return -1;
	if (s->epochs_file == NULL)
		return 0;
	return copy_epochs(s->epochs_file, sw_tmpdir_path(scratch, "epochs.tsv"), e);
}

/* Cron's PATH may lack our tools, so their folder is added at its end. */
static const char wrapper[] =
    "exec <\"$2\" >\"$3\"\n"
    "export SW_SNAPSHOT=\"$4\" SW_CLUSTER=\"$4/cluster.tsv\" SW_LEASES=\"$4/leases.tsv\" "
    "SW_SETTINGS=\"$4/settings.tsv\"\n"
    "case $5 in /*) export PATH=\"$PATH:${5%/*}\" ;; esac\n"
    "[ -z \"$6\" ] || { cd \"$6\" && export SW_DIR=\"$6\"; } || exit\n"
    "exec /bin/sh -c \"$1\" sh\n";

static const char *
last_line(struct sw_text *text)
{
	while (text->length > 0 && text->data[text->length - 1] == '\n')
		text->data[--text->length] = '\0';

	const char *end = strrchr(text->data, '\n');

	return end != NULL ? end + 1 : text->data;
}

int
sw_command_run(const char *command, const char *input, const char *output,
    struct sw_tmpdir *scratch, const struct sw_live_commands *live, struct sw_error *e)
{
	const char *argv[] = {"/bin/sh", "-c", wrapper, "sh", command, input, output,
	    scratch->folder, sw_process_sibling("sw-plan", &scratch->arena),
	    live != NULL ? live->dir : "", NULL};
	struct sw_process p = {.argv = argv,
	    .timeout_s = live != NULL ? live->timeout_s : INFINITY,
	    .capture_stderr = live != NULL,
	    .own_group = live != NULL,
	    .inherit_files = live == NULL};
	int status = sw_process_run(&p, e);

	sw_files_write(STDERR_FILENO, p.err.data, p.err.length);
	if (p.exit_status > 0)
		sw_error_set(e, "it exited with %d", p.exit_status);
	if (status == -1 && p.err.length > 0)
		sw_error_set(e, "%s, and said: %s", sw_arena_text(&scratch->arena, e->text),
		    last_line(&p.err));
	sw_process_free(&p);
	return status;
}

const char *
sw_command_kept(const char *record, const char *stage, struct sw_arena *arena)
{
	return sw_arena_printf(arena, "%s/replaced-%s.tsv", record, stage);
}

const char *
sw_commands_in_record(const char *record, struct sw_arena *arena)
{
	const char *text = NULL;

	for (const struct sw_stage_name *s = sw_stage_names; s < sw_stage_names + SW_STAGES; s++)
		if (sw_files_exist(sw_command_kept(record, s->name, arena)))
			text = sw_arena_printf(
			    arena, "%s%ssw-%s", text ? text : "", text ? " and " : "", s->name);
	return text;
}
