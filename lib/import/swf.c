/* The Standard Workload Format of the Parallel Workloads Archive, with a GPU for each processor. */
#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "import/workload.h"
#include "table/lines.h"

/* The fields that we use, counted from 0. Every field is a number, and -1 is unknown. */
enum {
	JOB = 0,
	SUBMIT = 1,
	RUN_TIME = 3,
	ALLOCATED = 4,
	REQUESTED = 7,
	REQUESTED_TIME = 8,
	STATUS = 10,
	USER = 11,
	GROUP = 12,
	APPLICATION = 13,
	FIELDS = 18,
};

/* These statuses mark the pieces of a checkpointed job, which also has a line for the whole. */
enum { FIRST_PARTIAL = 2, LAST_PARTIAL = 4 };
enum { FAILED = 0, COMPLETED = 1, CANCELLED = 5 };

struct swf_line {
	const char *text[FIELDS];
	double value[FIELDS];
};

/* Sites add fields of their own after the standard ones. A table may have commas for blanks. */
static int
parse(struct swf_line *record, char *line, struct sw_error *e)
{
	const char *between = line[strcspn(line, ", \t")] == ',' ? ", \t" : " \t";
	char *rest, *word;

	for (int n = 0; n < FIELDS; n++) {
		if ((word = strtok_r(n == 0 ? line : NULL, between, &rest)) == NULL)
			return sw_fail(e, "the line has %d fields, and SWF has %d", n, FIELDS);
		record->text[n] = word;
		if (!sw_number_parse(word, &record->value[n]))
			return sw_fail(e, "field %d: '%.80s' is not a number", n + 1, word);
	}
	return 0;
}

/* A comment, or above the first job a line of names: one in which no word begins with a digit. */
static bool
is_heading(const struct sw_import *im, const char *line)
{
	if (strchr(";#", line[strspn(line, " \t")]) != NULL)
		return true;
	for (const char *p = line; *p != '\0'; p += strcspn(p, ", \t"))
		if (isdigit((unsigned char)*(p += strspn(p, ", \t-"))))
			return false;
	return im->rows == 0;
}

static const char *
name_in(const struct swf_line *record, int field)
{
	return record->value[field] < 0 ? NULL : record->text[field];
}

static int
add_line(struct sw_import *im, char *line, size_t number, struct sw_error *e)
{
	struct sw_workload_job job = sw_workload_blank;
	struct swf_line r;

	im->rows++;
	if (parse(&r, line, e) == -1)
		return sw_fail_in(e, "%s:%zu", sw_import_file(im), number);
	if (r.value[STATUS] >= FIRST_PARTIAL && r.value[STATUS] <= LAST_PARTIAL) {
		sw_import_skip(im, number, "a part of a job that another line gives whole");
		return 0;
	}
	job.name = name_in(&r, JOB);
	job.user = name_in(&r, USER);
	job.account = name_in(&r, GROUP);
	job.model = name_in(&r, APPLICATION);
	job.submit = r.value[SUBMIT];
	job.gpus = r.value[r.value[ALLOCATED] > 0 ? ALLOCATED : REQUESTED];
	job.run_s = r.value[RUN_TIME];
	job.limit_s = r.value[REQUESTED_TIME];
	job.outcome = r.value[STATUS] == COMPLETED ? "done"
	    : r.value[STATUS] == FAILED            ? "failed"
	    : r.value[STATUS] == CANCELLED         ? "cancelled"
						   : NULL;
	return sw_workload_add(im, &job, number, e);
}

int
sw_import_swf(struct sw_import *im, struct sw_error *e)
{
	struct sw_lines lines;
	char *line;
	int status = sw_lines_open(&lines, im->opt.path, e);

	while (status == 0 && (status = sw_lines_next_text(&lines, &line, e)) == 1)
		status = is_heading(im, line) ? 0 : add_line(im, line, lines.number, e);
	sw_lines_close(&lines);
	if (status == 0 && im->rows == 0)
		return sw_fail(e, "%s: the file is empty, or has only headings", lines.name);
	return status == 0 ? sw_workload_write(im, e) : -1;
}
