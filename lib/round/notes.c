#include "round/notes.h"

#include <stdarg.h>

#include "os/files.h"
#include "table/rows.h"
#include "table/writer.h"

static const char *const kinds[] = {"note", "warning", "problem", NULL};

static const struct sw_field fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_note, job)},
    {SW_FIELD("kind", SW_WORD, struct sw_note, kind), .words = kinds},
    {SW_FIELD("text", SW_TEXT, struct sw_note, text)},
    {0},
};

void
sw_notes_add(
    struct sw_notes *notes, const char *job, enum sw_note_kind kind, const char *format, ...)
{
	struct sw_error clean;
	va_list args;

	va_start(args, format);
	sw_error_vset(&clean, format, args);
	va_end(args);
	*SW_APPEND(notes->note, notes->count, &notes->arena) = (struct sw_note){
	    sw_arena_text(&notes->arena, job), kind, sw_arena_text(&notes->arena, clean.text)};
}

const char *
sw_notes_line(struct sw_notes *notes, size_t i)
{
	const struct sw_note *note = &notes->note[i];

	return note->job == NULL ? note->text
				 : sw_arena_printf(&notes->arena, "%s: %s", note->job, note->text);
}

int
sw_notes_read(struct sw_notes *notes, const char *folder, struct sw_error *e)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "job? kind text",
	    .size = sizeof(struct sw_note),
	    .strict = true};
	const char *path = sw_files_optional(sw_files_path(&notes->arena, folder, "notes.tsv"));

	notes->note = sw_rows_read(&table, path, &notes->count, &notes->arena, e);
	return notes->note != NULL ? 0 : -1;
}

int
sw_notes_write(const struct sw_notes *notes, const char *path, struct sw_error *e)
{
	return sw_table_write(fields, path, notes->note, notes->count, sizeof *notes->note, e);
}

void
sw_notes_free(struct sw_notes *notes)
{
	sw_arena_free(&notes->arena);
	*notes = (struct sw_notes){0};
}
