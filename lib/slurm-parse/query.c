#include "slurm-parse/query.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/random.h"
#include "slurm-parse/values.h"

enum { MAX_ARGUMENTS = 16 };

/* Fields were stored before the mark was drawn, so none holds it but by a chance of 2^-64. */
static void
draw_mark(char *mark, size_t size)
{
	struct timespec now = {0};
	struct sw_random random = {0};
	FILE *source = fopen("/dev/urandom", "r");

	if (source == NULL || fread(&random.state, sizeof random.state, 1, source) != 1) {
		clock_gettime(CLOCK_REALTIME, &now);
		random.state = (uint64_t)now.tv_nsec << 32 ^ (uint64_t)getpid();
	}
	if (source != NULL)
		fclose(source);
	snprintf(mark, size, "|%016llx", (unsigned long long)sw_random_next(&random));
}

/* The option that asks for the fields. "Field:" has no width, so nothing is cut. */
static const char *
format_option(const struct sw_query *a, struct sw_arena *arena)
{
	bool sacct = strcmp(a->command, "sacct") == 0, brief = a->name[0][0] == '%';
	const char *text = sacct || brief ? "--format=" : "--Format=";

	for (size_t i = 0; i < a->columns; i++)
		text = sw_arena_printf(arena, "%s%s%s%s%s", text, i > 0 && !brief ? "," : "",
		    a->name[i], sacct || brief ? "" : ":", sacct ? "" : a->mark);
	return text;
}

static void
begin(struct sw_query *a, const char *command, const char *const *fields)
{
	*a = (struct sw_query){.command = command, .name = fields};
	while (fields[a->columns] != NULL)
		a->columns++;
	assert(a->columns <= SW_QUERY_COLUMNS);
}

/* An empty list has a header, so silence is never taken for one. */
static int
read_header(struct sw_query *a, struct sw_error *e)
{
	a->next = a->call.out.data;

	int got = sw_query_next(a, e);

	a->number = 0;
	if (got == 0)
		return sw_fail(e, "%s: no output, not even a header", a->command);
	return got == 1 ? 0 : -1;
}

int
sw_query_ask(struct sw_query *a, const char *const *argv, const char *const *fields,
    double timeout_s, struct sw_error *e)
{
	const char *word[MAX_ARGUMENTS + 4] = {0};
	struct sw_arena arena = {0};
	size_t n = 0;

	begin(a, argv[0], fields);
	draw_mark(a->mark, sizeof a->mark);
	for (; argv[n] != NULL; n++) {
		assert(n < MAX_ARGUMENTS);
		word[n] = argv[n];
	}
	word[n++] = format_option(a, &arena);
	if (strcmp(a->command, "sacct") == 0) {
		word[n++] = "--parsable";
		word[n] = sw_arena_printf(&arena, "--delimiter=%s", a->mark);
	}
	a->call = (struct sw_call){.argv = word, .timeout_s = timeout_s};

	int status = sw_call_run(&a->call, e);

	a->call.argv = NULL;
	sw_arena_free(&arena);
	return status == -1 ? -1 : read_header(a, e);
}

int
sw_query_open(struct sw_query *a, const char *command, const char *const *fields, const char *text,
    const char *mark, struct sw_error *e)
{
	begin(a, command, fields);
	snprintf(a->mark, sizeof a->mark, "%s", mark);
	a->call.out.data = memcpy(sw_alloc(strlen(text) + 1, 1), text, strlen(text) + 1);
	return read_header(a, e);
}

int
sw_query_next(struct sw_query *a, struct sw_error *e)
{
	if (*a->next == '\0')
		return 0;
	a->number++;
	for (size_t i = 0; i < a->columns; i++) {
		char *end = strstr(a->next, a->mark);

		if (end == NULL)
			return sw_fail(e, "%s: row %zu: the output stops before %s", a->command,
			    a->number, a->name[i]);
		a->cell[i] = a->next;
		a->next = end + strlen(a->mark);
		*end = '\0';
	}
	if (*a->next++ != '\n')
		return sw_fail(e,
		    "%s: row %zu: it does not have the %zu fields that were asked for", a->command,
		    a->number, a->columns);
	return 1;
}

int
sw_query_number(const struct sw_query *a, int column, double *value, struct sw_error *e)
{
	*value = NAN;
	if (sw_slurm_absent(a->cell[column]) || sw_number_parse(a->cell[column], value))
		return 0;
	sw_error_set(e, "\"%.80s\" is not a number", a->cell[column]);
	return sw_query_fail_in(a, column, e);
}

int
sw_query_time(const struct sw_query *a, int column, double *time, struct sw_error *e)
{
	return sw_slurm_time(a->cell[column], time, e) == 0 ? 0 : sw_query_fail_in(a, column, e);
}

int
sw_query_duration(const struct sw_query *a, int column, double *s, struct sw_error *e)
{
	return sw_slurm_duration(a->cell[column], s, e) == 0 ? 0 : sw_query_fail_in(a, column, e);
}

const char *
sw_query_text(const struct sw_query *a, int column, struct sw_arena *arena)
{
	const char *cell = a->cell[column];

	if (cell[0] == '\0' || strcmp(cell, "(null)") == 0 || strcmp(cell, "N/A") == 0)
		return NULL;
	return sw_arena_text(arena, cell);
}

void
sw_query_close(struct sw_query *a)
{
	sw_call_free(&a->call);
	*a = (struct sw_query){0};
}
