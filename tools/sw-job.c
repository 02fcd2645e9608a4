#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "exec-local/submit.h"
#include "exec-local/verbs.h"

/* Those up to WAIT only look. */
enum verb { SHOW, LOG, WAIT, HOLD, RELEASE, SET, RERUN, CANCEL };

static const char *const verbs[] = {
    "show", "log", "wait", "hold", "release", "set", "rerun", "cancel", NULL};

struct options {
	const char *dir;
	bool mine, failed, follow, bare, any;
	double timeout_s;
	struct sw_job_update changes;
	const char *mem, *gpu_mem;
	struct sw_shape memory; /* those two, as numbers */
};

#define OPTION(name, type, member) SW_FIELD(name, type, struct options, member)

static const struct sw_field options[] = {
    {OPTION("dir", SW_TEXT, dir), .argument = "DIR", .help = "the state folder ($SW_DIR)"},
    {OPTION("mine", SW_FLAG, mine), .help = "all of your own jobs"},
    {OPTION("failed", SW_FLAG, failed), .help = "only the jobs that failed"},
    {OPTION("follow", SW_FLAG, follow), .help = "for log: go on until the job ends"},
    {OPTION("bare", SW_FLAG, bare), .help = "for log: only what the job wrote, without our lines"},
    {OPTION("any", SW_FLAG, any), .help = "for wait: until one has ended; print those that have"},
    {OPTION("timeout", SW_SECONDS, timeout_s), 0, SW_MAX_SECONDS, .argument = "S",
	.help = "for wait: give up after this time"},
    {OPTION("limit", SW_SECONDS, changes.limit_s), 1e-3, SW_MAX_SECONDS, .argument = "S",
	.help = "for set and rerun: the time limit"},
    {OPTION("preemptible", SW_WORD, changes.preemptible), .words = sw_yes_no_words,
	.argument = "yes|no", .help = "for set and rerun: whether it may be stopped"},
    {OPTION("mem", SW_NAME, mem), .argument = "SIZE", .help = "for rerun: the most RAM, as 16G"},
    {OPTION("gpu-mem", SW_NAME, gpu_mem), .argument = "SIZE",
	.help = "for rerun: its part of a GPU's memory, as 6G"},
    {OPTION("priority", SW_REAL, changes.priority), -SW_MAX_INT, SW_MAX_INT, .argument = "N",
	.help = "for set: of one user's jobs, the highest starts first (0)"},
    {OPTION("weight", SW_REAL, changes.weight), 0, 1e30, .argument = "X",
	.help = "for set, by the admin: multiplies its budget (1)"},
    {OPTION("class", SW_REAL, changes.priority_class), -SW_MAX_INT, SW_MAX_INT, .argument = "N",
	.help = "for set, by the admin: a higher class always goes first (0)"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-job",
    .synopsis = "[OPTION ...] show|log|wait|hold|release|set|rerun|cancel JOB ... | --mine",
    .summary = "See, wait for, change or rerun jobs. A JOB may be a sweep, a name or a pattern.",
    .options = options,
    .required = "dir",
    .min_operands = 1,
    .max_operands = INT_MAX,
};

static enum verb
parse_verb(const struct sw_arguments *args, struct options *opt)
{
	static const struct sw_field field = {.type = SW_WORD, .words = verbs};
	const struct sw_job_update *c = &opt->changes;
	bool for_rerun = !isnan(c->limit_s) || c->preemptible != SW_UNCHANGED;
	bool for_set = !isnan(c->priority) || !isnan(c->weight) || !isnan(c->priority_class);
	struct sw_error e;
	int verb;

	if (sw_field_parse(&field, args->operand[0], &verb, NULL, &e) == -1)
		sw_cli_usage(&tool, "%s", e.text);
	if (args->operands == 1 && !opt->mine)
		sw_cli_usage(&tool, "name a job, or give --mine");
	if (((opt->follow || opt->bare) && verb != LOG) ||
	    ((opt->any || !isnan(opt->timeout_s)) && verb != WAIT) || (for_set && verb != SET) ||
	    (for_rerun && verb != SET && verb != RERUN) ||
	    ((opt->mem != NULL || opt->gpu_mem != NULL) && verb != RERUN))
		sw_cli_usage(&tool, "%s does not take all of these options", verbs[verb]);
	if (verb == SET && !for_set && !for_rerun)
		sw_cli_usage(&tool, "set needs an option, such as --limit");
	if (fmod(c->priority_class, 1) != 0 && !isnan(c->priority_class))
		sw_cli_usage(&tool, "--class: give a whole number");
	opt->memory.mem_gib = sw_cli_size_gib(&tool, "mem", opt->mem);
	opt->memory.gpu_mem_gib = sw_cli_size_gib(&tool, "gpu-mem", opt->gpu_mem);
	return (enum verb)verb;
}

static int
run(enum verb verb, struct sw_job_set *s, struct options *opt, struct sw_notes *notes,
    struct sw_error *e)
{
	switch (verb) {
	case SHOW:
		return sw_verb_show(s, e);
	case LOG:
		return sw_verb_log(s, opt->follow, opt->bare, e);
	case WAIT:
		return sw_verb_wait(s, opt->any, opt->timeout_s, notes, e);
	case RERUN:
		return sw_verb_rerun(s, &opt->changes, &opt->memory, notes, e);
	case CANCEL:
		return sw_verb_cancel(s, e);
	default:
		opt->changes.held = verb == HOLD ? SW_YES : verb == RELEASE ? SW_NO : SW_UNCHANGED;
		return sw_verb_change(s, &opt->changes, notes, e);
	}
}

/* It is no failure: a script may rerun what has failed, or cancel what is left, if anything. */
static void
note_unused(enum verb verb, struct sw_job_set *s, struct sw_notes *notes)
{
	static const char *const wanted[] = {[SHOW] = "job to show",
	    [LOG] = "job with a log",
	    [WAIT] = "job to wait for",
	    [HOLD] = "queued job to hold",
	    [RELEASE] = "queued job to release",
	    [SET] = "queued job to change",
	    [RERUN] = "ended job to rerun",
	    [CANCEL] = "queued or running job to cancel"};

	sw_job_set_note_unused(s,
	    sw_arena_printf(
		&s->arena, "no %s%s", wanted[verb], s->failed ? " among those that failed" : ""),
	    notes);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.dir = getenv("SW_DIR"), .timeout_s = NAN, .changes = sw_no_update};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	enum verb verb = parse_verb(&args, &opt);
	struct sw_host host = {0};
	struct sw_job_set selection = {
	    &host, opt.mine, opt.failed, .latest = verb == WAIT || verb == RERUN || opt.failed};
	struct sw_notes notes = {0};
	struct sw_error e, line;
	int status =
	    (verb <= WAIT ? sw_state_open : sw_state_open_requester)(&host.state, opt.dir, &e);

	sw_warn_as(tool.name);
	if (status == 0 &&
	    (status = sw_job_set_make(&selection, (const char *const *)args.operand + 1, &e)) == 0)
		status = run(verb, &selection, &opt, &notes, &e);
	if (status == 0)
		note_unused(verb, &selection, &notes);
	for (size_t i = 0; i < notes.count; i++) {
		sw_error_set(&line, "%s", sw_notes_line(&notes, i));
		sw_cli_warn(&tool, &line);
	}
	sw_notes_free(&notes);
	sw_job_set_free(&selection);
	sw_state_close(&host.state);
	return sw_cli_finish(&tool, status, &e);
}
