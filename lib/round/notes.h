/* What an executor has to say about a job or the cluster: notes.tsv of sw-executor(5). */
#ifndef SW_ROUND_NOTES_H
#define SW_ROUND_NOTES_H

#include "table/field.h"

enum sw_note_kind { SW_NOTE, SW_WARNING, SW_PROBLEM };

struct sw_note {
	const char *job; /* NULL for the cluster */
	int kind;        /* enum sw_note_kind */
	const char *text;
};

/* Zeroed notes are empty. */
struct sw_notes {
	struct sw_note *note;
	size_t count;
	struct sw_arena arena;
};

/* Copies the text, with '?' for control characters. */
void sw_notes_add(struct sw_notes *notes, const char *job, enum sw_note_kind kind,
    const char *format, ...) SW_PRINTF(4, 5);

/* The text, after the job's name if there is one. */
const char *sw_notes_line(struct sw_notes *notes, size_t i);

/* Fills empty notes from a folder's notes.tsv, if it has one. Free them even after a failure. */
int sw_notes_read(struct sw_notes *notes, const char *folder, struct sw_error *e);

int sw_notes_write(const struct sw_notes *notes, const char *path, struct sw_error *e);

void sw_notes_free(struct sw_notes *notes);

#endif
