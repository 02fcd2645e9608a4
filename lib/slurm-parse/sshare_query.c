#include "slurm-parse/sshare_query.h"

#include <string.h>

#include "os/tmpdir.h"
#include "slurm-parse/command.h"
#include "slurm-parse/sshare.h"
#include "slurm-parse/tres.h"
#include "table/writer.h"

#define COLUMNS "Account|User|Partition|RawShares|"

/* RawUsage is in the site's billing units, and the planner adds GPU-seconds to what it is given. */
static int
put_gpu_usage(struct sw_writer *w, char *text, struct sw_error *e)
{
	char *rest, *line = strtok_r(text, "\n", &rest);
	struct sw_tres minutes;

	if (line == NULL || strcmp(line, COLUMNS "GrpTRESRaw") != 0)
		return sw_fail(e, "its output lacks the header that was asked for");
	sw_writef(w, COLUMNS "RawUsage\n");
	while ((line = strtok_r(NULL, "\n", &rest)) != NULL) {
		char *bar = strrchr(line, '|');

		if (bar == NULL)
			return sw_fail(e, "the row '%.80s' is not whole", line);
		if (sw_tres_parse(bar + 1, &minutes, e) == -1)
			return sw_fail_in(e, "%.*s: GrpTRESRaw", (int)(bar - line), line);
		sw_write(w, line, (size_t)(bar + 1 - line));
		sw_writef(w, "%.0f\n", 60 * sw_tres_gpus(&minutes, NULL));
	}
	return 0;
}

static int
read_tree(struct sw_tree *tree, char *text, const char *path, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	if (put_gpu_usage(&w, text, e) == -1) {
		sw_writer_abandon(&w);
		return sw_fail_in(e, "sshare");
	}
	return sw_writer_close(&w, e) == -1 ? -1 : sw_sshare_read(tree, path, e);
}

int
sw_shares_ask(struct sw_tree *tree, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"sshare", "--all", "-m", "--parsable2",
	    "--format=Account,User,Partition,RawShares,GrpTRESRaw", NULL};
	struct sw_call call = {.argv = argv, .timeout_s = timeout_s};
	struct sw_tmpdir scratch = {0};
	int status = -1;

	*tree = (struct sw_tree){0};
	if (sw_call_run(&call, e) == 0 && sw_tmpdir_open(&scratch, e) == 0)
		status = read_tree(tree, call.out.data, sw_tmpdir_path(&scratch, "sshare"), e);
	sw_tmpdir_remove(&scratch);
	sw_call_free(&call);
	return status;
}
