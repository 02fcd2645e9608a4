#include "slurm-parse/sacct.h"

#include <math.h>
#include <string.h>

#include "table/field.h"

#define COMMAND                                                                                    \
	"sacct -a -D -P -o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,"      \
	"Elapsed,Timelimit,AllocTRES"

enum column {
	JOB,
	USER,
	ACCOUNT,
	PARTITION,
	QOS,
	STATE,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	ELAPSED,
	ELAPSED_RAW,
	LIMIT,
	HELD_TRES,
	ASKED_TRES,
	GRES,
	CPUS,
	COLUMNS,
};

/* TimelimitRaw is in minutes, as a bare duration is. */
static const char *const names[COLUMNS] = {"JobID/JobIDRaw", "User/UID", "Account", "Partition",
    "QOS", "State", "Submit", "Eligible", "Start", "End", "Elapsed", "ElapsedRaw",
    "Timelimit/TimelimitRaw", "AllocTRES", "ReqTRES", "AllocGRES/ReqGRES", "AllocCPUS/NCPUS"};

int
sw_sacct_open(struct sw_sacct *s, const char *path, const char *required, struct sw_error *e)
{
	_Static_assert(COLUMNS <= SW_COUNT(s->column), "room for each column");

	if (sw_listing_open(&s->listing, path, required, COMMAND, e) == -1)
		return -1;
	for (int c = 0; c < COLUMNS; c++)
		s->column[c] = sw_listing_column(&s->listing, names[c]);
	/* Only JobID shows which array or heterogeneous job a row is part of. */
	if (sw_listing_column(&s->listing, "JobID") != SW_NONE)
		s->column[JOB] = sw_listing_column(&s->listing, "JobID");
	return 0;
}

static const char *
text_in(const struct sw_sacct *s, enum column c)
{
	const char *text = sw_listing_cell(&s->listing, s->column[c]);

	return text[0] == '\0' ? NULL : text;
}

static int
read_times(const struct sw_sacct *s, struct sw_sacct_row *row, struct sw_error *e)
{
	const struct sw_listing *l = &s->listing;
	const size_t *at = s->column;

	row->submit = row->eligible = row->start = row->end = row->limit_s = row->run_s = NAN;
	if (sw_listing_time(l, at[SUBMIT], &row->submit, e) == -1 ||
	    sw_listing_time(l, at[ELIGIBLE], &row->eligible, e) == -1 ||
	    sw_listing_time(l, at[START], &row->start, e) == -1 ||
	    sw_listing_time(l, at[END], &row->end, e) == -1 ||
	    sw_listing_duration(l, at[LIMIT], &row->limit_s, e) == -1 ||
	    sw_listing_duration(l, at[ELAPSED], &row->run_s, e) == -1 ||
	    sw_listing_number(l, at[ELAPSED_RAW], 0, SW_MAX_SECONDS, &row->run_s, e) == -1)
		return -1;
	row->open = at[END] != SW_NONE && isnan(row->end);
	if (isnan(row->run_s))
		row->run_s = row->end - row->start;
	if (isinf(row->limit_s))
		row->limit_s = NAN;
	return 0;
}

static int
read_resources(const struct sw_sacct *s, struct sw_sacct_row *row, struct sw_error *e)
{
	const struct sw_listing *l = &s->listing;
	enum column from = text_in(s, HELD_TRES) != NULL ? HELD_TRES : ASKED_TRES;
	struct sw_tres gres;
	double cpus = 0;

	if (sw_listing_number(l, s->column[CPUS], 0, SW_MAX_INT, &cpus, e) == -1)
		return -1;
	/* Older versions, and clusters that do not account for GPUs, tell of them only as GRES. */
	if (sw_tres_gres(text_in(s, GRES), &gres, e) == -1)
		return sw_listing_blame(l, s->column[GRES], e);
	row->tres_text = text_in(s, from);
	if (sw_tres_compose(row->tres_text, cpus, sw_tres_gpus(&gres, NULL), &row->tres, e) == -1)
		return sw_listing_blame(l, s->column[from], e);
	return 0;
}

int
sw_sacct_next(struct sw_sacct *s, struct sw_sacct_row *row, struct sw_error *e)
{
	/* Dumps that were put end to end repeat the header. */
	do {
		int got = sw_listing_next(&s->listing, e);

		if (got != 1)
			return got;
		row->job = sw_listing_cell(&s->listing, s->column[JOB]);
	} while (strncmp(row->job, "JobID", strlen("JobID")) == 0);
	if (sw_slurm_id(row->job, &row->id, e) == -1)
		return sw_listing_blame(&s->listing, s->column[JOB], e);
	if (row->id.step != NULL)
		return 1;
	row->user = text_in(s, USER);
	row->account = text_in(s, ACCOUNT);
	row->partition = text_in(s, PARTITION);
	row->qos = text_in(s, QOS);
	row->state = text_in(s, STATE);
	return read_times(s, row, e) == -1 || read_resources(s, row, e) == -1 ? -1 : 1;
}
