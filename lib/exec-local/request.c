#include "exec-local/request.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "model/jobs.h"
#include "model/trajectory.h"
#include "os/files.h"
#include "table/keyvalue.h"
#include "table/spelling.h"

static const char *const verbs[] = {"", "submit", "cancel", "change", NULL};
const char *const sw_yes_no_words[] = {"", "no", "yes", NULL};
static const char *const signal_names[] = {"TERM", "INT", "HUP", "QUIT", "USR1", "USR2", NULL};
const int sw_request_signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

#define KEY(name, type, member) SW_FIELD(name, type, struct sw_request, member)

#define CHANGE(name, type, member) SW_FIELD(name, type, struct sw_job_update, member)

/* clang-format off */
#define CHANGES									\
    {CHANGE("new-held", SW_WORD, held), .words = sw_yes_no_words},		\
    {CHANGE("new-preemptible", SW_WORD, preemptible), .words = sw_yes_no_words},	\
    {CHANGE("new-limit", SW_SECONDS, limit_s), 1e-3, SW_MAX_SECONDS},		\
    {CHANGE("new-priority", SW_REAL, priority), -SW_MAX_INT, SW_MAX_INT},	\
    {CHANGE("new-weight", SW_REAL, weight), 0, 1e30},				\
    {CHANGE("new-class", SW_REAL, priority_class), -SW_MAX_INT, SW_MAX_INT}
/* clang-format on */

const struct sw_field sw_job_update_fields[] = {CHANGES, {0}};
const struct sw_job_update sw_no_update = {SW_UNCHANGED, SW_UNCHANGED, NAN, NAN, NAN, NAN};

/* Those with a help text are the options of sw-submit. */
const struct sw_field sw_request_fields[] = {
    {KEY("request", SW_WORD, verb), .words = verbs},
    {KEY("state", SW_TEXT, dir)},
    {KEY("job", SW_NAME, job.name)},
    {KEY("gpus", SW_INT, job.gpus), 0, SW_MAX_NODE_GPUS, .argument = "N",
	.help = "GPUs that the job needs (1)"},
    {KEY("gpu-mem", SW_REAL, job.shape.gpu_mem_gib), 1e-3, 1e9},
    {KEY("mem", SW_REAL, job.shape.mem_gib), 1e-3, 1e9},
    {KEY("cpus", SW_REAL, job.shape.cpus), 1e-3, 1e9, .argument = "N",
	.help = "CPUs that it needs"},
    {KEY("types", SW_NAME, job.types), .argument = "LIST",
	.help = "the models of GPU that it accepts (any)"},
    {KEY("limit", SW_SECONDS, job.limit_s), 1e-3, SW_MAX_SECONDS, .argument = "S",
	.help = "stop it after this time, over all of its runs"},
    {KEY("preemptible", SW_FLAG, job.preemptible),
	.help = "it may be stopped, and resumes when run again"},
    {KEY("scaling", SW_NAME, job.scaling.text), .argument = "LIST",
	.help = "the numbers of GPUs that it can run on, as 1,2,4 or with speeds"},
    {KEY("signal", SW_WORD, signal), .words = signal_names, .help = "what tells it to stop (TERM)"},
    {KEY("grace", SW_SECONDS, grace_s), 0, 1e7, .argument = "S",
	.help = "time from the signal to the kill (30)"},
    {KEY("retries", SW_INT, retries), 0, 1000, .argument = "N",
	.help = "run it again at most so often after a failure"},
    {KEY("after", SW_NAME, job.after), .argument = "JOB,...",
	.help = "start when these are done; cancel it if one is not"},
    {KEY("after-any", SW_NAME, after_any), .argument = "JOB,...",
	.help = "start when these have ended, in whatever way"},
    {KEY("max-fails", SW_INT, max_fails), 1, SW_MAX_INT, .argument = "N",
	.help = "with --each: start no more rows once so many have failed"},
    {KEY("max-running", SW_INT, max_running), 1, SW_MAX_INT, .argument = "N",
	.help = "with --each: run at most so many rows at once"},
    {KEY("interactive", SW_FLAG, interactive), .help = "wait, and run it on this terminal"},
    {KEY("account", SW_NAME, job.account), .argument = "NAME", .help = "whose share it uses"},
    {KEY("model", SW_NAME, job.model), .argument = "NAME",
	.help = "jobs of one model learn from each other"},
    {KEY("epochs", SW_REAL, job.epochs), 1e-6, SW_MAX_INT, .argument = "N",
	.help = "epochs in all"},
    {KEY("mode", SW_WORD, job.mode), .words = sw_mode_words, .help = "how its batch size changes"},
    {KEY("batch", SW_INT, job.batch), 1, SW_MAX_INT, .argument = "N", .help = "batch size"},
    {KEY("profile", SW_PAIRS, job.profile), SW_MIN_EPOCH_S, SW_MAX_SECONDS, .argument = "LIST",
	.help = "batch:seconds,... for an epoch at each size"},
    {KEY("max-regimes", SW_INT, job.max_regimes), 1, 10000, .argument = "N",
	.help = "most stretches at one batch size"},
    {KEY("declared", SW_PAIRS, job.declared), 1e-6, SW_MAX_INT, .argument = "LIST",
	.help = "batch:epochs,... if the schedule is fixed"},
    {KEY("begin", SW_TIME, begin), 0, SW_MAX_SECONDS},
    {KEY("output", SW_TEXT, output)},
    {KEY("umask", SW_INT, umask), 0, 0777},
    {KEY("folder", SW_TEXT, folder)},
    {KEY("command", SW_TEXT, command)},
    {KEY("environment", SW_TEXT, environment)},
    {KEY("on-end", SW_TEXT, on_end)},
    {KEY("name", SW_NAME, job.label)},
    {KEY("replaces", SW_NAME, replaces)},
    {KEY("columns", SW_TEXT, columns)},
    {KEY("rows", SW_TEXT, rows)},
    {KEY("sweep", SW_NAME, sweep)},
    {KEY("jobs", SW_TEXT, jobs)},
    CHANGES,
    {0},
};

enum { LONGEST_LABEL = 200, LONGEST_LIST = 1000 };

static const char seal[] = "# The last key is ";

struct sw_request
sw_request_blank(void)
{
	struct sw_request request = {sw_no_update, .job = sw_job_default, .grace_s = 30,
	    .retries = -1, .umask = 022, .begin = NAN};

	request.job.gpus = 1;
	request.job.preemptible = false;
	return request;
}

bool
sw_request_name_ok(const char *name)
{
	static const char allowed[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";
	size_t length = strspn(name, allowed);

	return length > 0 && length <= SW_REQUEST_NAME && name[length] == '\0' && name[0] != '-' &&
	    name[0] != '.';
}

static bool
packs_a_word(const char *text)
{
	return text != NULL && strchr(text, ';') != NULL;
}

int
sw_request_check(struct sw_request *request, struct sw_error *e)
{
	struct sw_job *job = &request->job;

	if (request->verb == SW_REQUEST_NONE || request->dir == NULL || job->name == NULL)
		return sw_fail(e, "request, state and job must be given");
	if (!sw_request_name_ok(job->name))
		return sw_fail(e, "job: '%.80s' is not a job's name", job->name);
	if (request->verb != SW_REQUEST_SUBMIT)
		return 0;
	if ((job->label != NULL && !sw_request_name_ok(job->label)) ||
	    (request->sweep != NULL && !sw_request_name_ok(request->sweep)))
		return sw_fail(e, "name and sweep must be like a job's name");
	if ((request->on_end != NULL && !packs_a_word(request->on_end)) ||
	    (request->output != NULL && !packs_a_word(request->output)))
		return sw_fail(e, "on-end and output must be packed");
	if ((request->max_running > 0 || request->max_fails > 0) && request->columns == NULL)
		return sw_fail(e, "max-running and max-fails need a table of parameters, --each");
	if (request->interactive && (job->preemptible || request->columns != NULL))
		return sw_fail(e, "interactive: such a job is neither preemptible nor a sweep");
	if (!packs_a_word(request->command) || !packs_a_word(request->folder))
		return sw_fail(e, "command and folder must be given");
	if (job->shape.gpu_mem_gib > 0 && (job->gpus != 1 || job->scaling.text != NULL))
		return sw_fail(e,
		    "gpu-mem: it is a part of one GPU, and goes with no other --gpus, and no --scaling");
	/* Every round copies these into its record. */
	if ((job->model != NULL && strlen(job->model) > LONGEST_LABEL) ||
	    (job->types != NULL && strlen(job->types) > LONGEST_LABEL) ||
	    (job->account != NULL && strlen(job->account) > LONGEST_LABEL))
		return sw_fail(
		    e, "model, types and account may have %d bytes at most", LONGEST_LABEL);
	if (job->profile.count > LONGEST_LIST || job->declared.count > LONGEST_LIST)
		return sw_fail(e, "profile and declared may have %d items at most", LONGEST_LIST);
	if (job->scaling.text != NULL && strlen(job->scaling.text) > (size_t)10 * LONGEST_LIST)
		return sw_fail(e, "scaling may have %d bytes at most", 10 * LONGEST_LIST);
	return sw_jobs_check(job, e);
}

int
sw_request_check_text(const struct sw_request *request, struct sw_error *e)
{
	for (const struct sw_field *f = sw_request_fields; f->name != NULL; f++) {
		const char *text = f->type == SW_NAME
		    ? *(const char *const *)((const char *)request + f->offset)
		    : NULL;

		if (text != NULL && !sw_spelling_is_utf8(text, strlen(text)))
			return sw_fail(e, "%s: it is not UTF-8 text", f->name);
		/* U+0080 to U+009F, which a terminal would obey. */
		for (; text != NULL && (text = strchr(text, '\302')) != NULL; text++)
			if ((unsigned char)text[1] < 0xa0)
				return sw_fail(e, "%s: it has a control character", f->name);
	}
	return 0;
}

int
sw_request_read(
    struct sw_request *request, const char *path, struct sw_arena *arena, struct sw_error *e)
{
	*request = sw_request_blank();

	int status = sw_keyvalue_read(sw_request_fields, path, SW_STRICT, request, arena, e) == -1
	    ? -1
	    : sw_request_check(request, e);
	struct sw_job read = request->job;

	request->job.profile = sw_pairs_copy(arena, read.profile.pair, read.profile.count);
	request->job.declared = sw_pairs_copy(arena, read.declared.pair, read.declared.count);
	sw_job_free(&read);
	return status;
}

int
sw_request_write(
    const struct sw_request *request, const char *path, bool synced, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	w.unsynced = !synced;
	sw_writef(&w, "%s%s\n", seal, sw_request_fields[SW_COUNT(sw_request_fields) - 2].name);
	sw_keyvalue_put(&w, sw_request_fields, request);
	return sw_writer_close(&w, e);
}

bool
sw_request_is_cut(const char *path)
{
	size_t size, length = strlen(seal);
	char row[SW_REQUEST_NAME], *data = sw_files_load(path, (size_t)2 * SW_REQUEST_BYTES, &size);
	bool cut = data != NULL && strncmp(data, seal, size < length ? size : length) == 0;

	if (cut && size > length) {
		snprintf(
		    row, sizeof row, "\n%.*s\t", (int)strcspn(data + length, "\n"), data + length);
		cut = data[size - 1] != '\n' || strstr(data, row) == NULL;
	}
	free(data);
	return cut;
}

void
sw_job_update_apply(const struct sw_job_update *changes, struct sw_job *job)
{
	if (changes->preemptible != SW_UNCHANGED)
		job->preemptible = changes->preemptible == SW_YES;
	if (!isnan(changes->limit_s))
		job->limit_s = changes->limit_s;
	if (!isnan(changes->weight))
		job->weight = changes->weight;
	if (!isnan(changes->priority_class))
		job->priority_class = (int)changes->priority_class;
}

const char **
sw_request_list(const char *names, struct sw_arena *arena)
{
	const char **name = NULL;
	size_t count = 0;

	while ((*SW_APPEND(name, count, arena) = sw_list_take(&names, ", ", arena)) != NULL)
		continue;
	return name;
}

const char *
sw_request_pack(const char *const *word, struct sw_arena *arena)
{
	size_t size = 1;

	for (const char *const *w = word; *w != NULL; w++)
		size += 3 * strlen(*w) + 1;

	char *text = sw_arena_alloc(arena, size), *to = text;

	for (; *word != NULL; word++, *to++ = ';')
		for (const unsigned char *p = (const unsigned char *)*word; *p != '\0'; p++)
			if (*p <= ' ' || *p > '~' || strchr("%;\"", *p) != NULL)
				to += snprintf(to, sizeof "%FF", "%%%02X", *p);
			else
				*to++ = (char)*p;
	return text;
}

const char *
sw_request_pack_one(const char *word, struct sw_arena *arena)
{
	return sw_request_pack((const char *const[]){word, NULL}, arena);
}

const char **
sw_request_unpack(const char *text, struct sw_arena *arena)
{
	size_t count = 0;

	if (text == NULL)
		text = "";
	for (const char *p = text; (p = strchr(p, ';')) != NULL; p++)
		count++;

	const char **word = sw_arena_alloc(arena, (count + 1) * sizeof *word);
	char *to = sw_arena_alloc(arena, strlen(text) + 1);

	for (size_t i = 0; i < count; i++, text++, to++)
		for (word[i] = to; *text != ';'; text++) {
			char hex[3] = "";

			if (*text == '%' && text[1] != ';')
				memcpy(hex, text + 1, 2);
			if (strspn(hex, "0123456789ABCDEFabcdef") == 2) {
				*to++ = (char)strtol(hex, NULL, 16);
				text += 2;
			} else {
				*to++ = *text;
			}
		}
	return word;
}
