/* The mark by which an admin sees that the planner has raised a job. See sw-exec-slurm(1). */
#include "exec-slurm/steer.h"

#include <math.h>
#include <string.h>

#define MARK "raised-by-shockwave"

enum { NAME, ADMIN_COMMENT, COMMENT };

static const char *const keys[] = {[ADMIN_COMMENT] = "AdminComment", [COMMENT] = "Comment"};

/* Adds the command that the listing's job needs, if any. `first` is the first field allowed. */
static const char *
add_update(struct sw_job_control *ctl, const struct sw_listing *l, int first, const char *script)
{
	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, sw_listing_cell(l, NAME));
	const struct sw_job_change *c =
	    job != NULL ? sw_changes_find(&ctl->changes, job->name) : NULL;
	bool raised = c != NULL && !isnan(c->original);
	int marked = 0, empty = 0;

	for (int field = COMMENT; field >= ADMIN_COMMENT; field--)
		if (strcmp(sw_listing_cell(l, field), MARK) == 0)
			marked = field;
		else if (field >= first && sw_listing_text(l, field, NULL) == NULL)
			empty = field;

	int field = !raised ? marked : marked == 0 ? empty : 0;

	if (job == NULL || field == 0)
		return script;
	return sw_list_append(script, "",
	    sw_arena_printf(
		&ctl->arena, "update JobId=%s %s=%s\n", job->name, keys[field], raised ? MARK : ""),
	    &ctl->arena);
}

int
sw_mark_raised(struct sw_job_control *ctl, struct sw_error *e)
{
	static const char *const argv[] = {"squeue", "--all", "--array", "--local", NULL};
	static const char *const fields[] = {"JobArrayID", "admin_comment", "Comment", NULL};
	double timeout_s = ctl->config->call_timeout_s;
	int rights = ctl->config->level == SW_LEVEL_REPORT
	    ? SW_OPERATOR
	    : sw_access_rights(&ctl->conf, timeout_s, e);
	const char *script = NULL;
	struct sw_listing l = {0};
	struct sw_error refusal;
	int got = rights == -1 ? -1 : sw_listing_query(&l, argv, fields, timeout_s, e);

	while (got != -1 && (got = sw_listing_next(&l, e)) == 1)
		script = add_update(
		    ctl, &l, rights == SW_ADMINISTRATOR ? ADMIN_COMMENT : COMMENT, script);
	sw_listing_close(&l);
	/* Slurm refuses a job that has just ended, and the next round tries the others again. */
	if (got == 0 && script != NULL)
		sw_job_control_run(ctl, script, &refusal);
	return got;
}
