/* What an owner declares in a job's comment: sw: epochs=90 preempt=yes. See sw-sbatch(7). */
#include "exec-slurm/capture.h"

#include <string.h>
#include <strings.h>

#include "model/columns.h"

/* An owner may describe the job, but may not set its user, account or weight. */
#define KEYS "preempt,epochs,mode,batch,profile,max_regimes,declared,model,restart_s"

/* Returns a copy that is plain ASCII, with blanks for white space. */
static char *
plain_copy(const char *comment, struct sw_arena *arena)
{
	char *copy = sw_arena_text(arena, comment);

	for (char *p = copy; *p != '\0'; p++)
		if (strchr("\t\r", *p) != NULL)
			*p = ' ';
		else if (*p != '\n' && ((unsigned char)*p < ' ' || (unsigned char)*p > '~'))
			*p = '?';
	return copy;
}

/* The rest of the line on which a word begins with "sw:", or NULL. */
static char *
find_declaration(char *text)
{
	for (char *p = text; *p != '\0'; p++)
		if ((p == text || strchr(" \n", p[-1]) != NULL) && strncasecmp(p, "sw:", 3) == 0) {
			p[strcspn(p, "\n")] = '\0';
			return p + 3;
		}
	return NULL;
}

/* Whether the owner probably meant a declaration. Other tools put KEY=VALUE in comments too. */
static bool
resembles_declaration(const char *comment)
{
	return strstr(comment, "preempt=") != NULL ||
	    (strncasecmp(comment, "sw", 2) == 0 && strspn(comment + 2, " ;.=-") > 0 &&
		strchr(comment, '=') != NULL);
}

static int
declare_word(
    struct sw_job *job, char *word, const char **seen, struct sw_arena *arena, struct sw_error *e)
{
	char *value = strchr(word, '=');
	struct sw_job trial = sw_job_default;

	if (value == NULL || value[1] == '\0')
		return sw_fail(e, "'%.40s' is not KEY=VALUE", word);
	*value++ = '\0';
	if (!sw_list_has(KEYS, word))
		return sw_fail(e, "'%.40s' is none of the keys %s", word, KEYS);

	bool preempt = strcmp(word, "preempt") == 0;
	const struct sw_field *field = sw_column_find(SW_INPUT, preempt ? "preemptible" : word);

	if (sw_list_has(*seen, word)) {
		job->preemptible &= !preempt;
		return sw_fail(e, "%s is given twice", word);
	}
	*seen = sw_arena_printf(arena, "%s,%s", *seen, word);

	/* A value that the planner would refuse must never reach the jobs table. */
	bool good =
	    sw_field_parse(field, value, &trial, NULL, e) == 0 && sw_jobs_check(&trial, e) == 0;

	sw_job_free(&trial);
	return good ? sw_field_parse(field, value, job, arena, e) : sw_fail_in(e, "%s", word);
}

int
sw_declare(struct sw_job *job, const char *comment, struct sw_arena *arena, struct sw_error *e)
{
	const char *seen = "";
	struct sw_error later;
	int status = 0;

	job->preemptible = false;
	if (comment == NULL)
		return 0;

	const char *text = find_declaration(plain_copy(comment, arena));

	if (text == NULL && resembles_declaration(comment))
		return sw_fail(e, "a declaration must begin with 'sw:'");
	for (char *word; (word = sw_list_take(&text, " ", arena)) != NULL;)
		if (declare_word(job, word, &seen, arena, status == 0 ? e : &later) == -1)
			status = -1;
	return status;
}
