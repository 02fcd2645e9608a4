#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "exec-slurm/executor.h"
#include "os/process.h"
#include "round/damage.h"

#define VERBS "check,set,undo,init,gather,act"

static const struct sw_field gather_options[] = {
    {SW_FIELD("now", SW_TIME, struct sw_settings, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "the moment of the round"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-exec-slurm",
    .synopsis = "check [DIR] [OPTION ...] | set [DIR] OPTION ... | undo [DIR] |\n"
		"       init DIR [OPTION ...] | gather --now TIME DIR OUT | act DIR ACTIONS",
    .summary = "Set how far the planner may go on Slurm, carry out its plans, or undo them all.",
    .options = sw_exec_config_fields,
    .max_operands = 3,
};

/* Each verb has its own options and operands, and the verb is the first of those. */
static struct sw_tool
usage_of(const char *verb)
{
	struct sw_tool usage = tool;

	if (!sw_list_has(VERBS, verb))
		return usage;
	usage.min_operands = usage.max_operands = sw_list_has("gather,act", verb) ? 3 : 2;
	if (sw_list_has("check,set,undo", verb))
		usage.dir_operand = 2;
	if (!sw_list_has("check,set,init", verb))
		usage.options = strcmp(verb, "gather") == 0 ? gather_options : NULL;
	return usage;
}

static int
check(const struct sw_exec_config *config, struct sw_error *e)
{
	static const char *const label[] = {
	    [SW_NOTE] = "effect", [SW_WARNING] = "advice", [SW_PROBLEM] = "needed"};
	struct sw_notes advice = {0};
	int status = sw_setup_check(config, &advice, e);

	for (const struct sw_note *n = advice.note; n < advice.note + advice.count; n++)
		fprintf(stderr, "%s: %s: %s\n", tool.name, label[n->kind], n->text);
	sw_notes_free(&advice);
	return status;
}

static int
configure(const char *verb, struct sw_state *state, const struct sw_exec_config *config,
    struct sw_error *e)
{
	if (strcmp(verb, "check") == 0)
		return check(config, e);
	if (check(config, e) == -1)
		return -1;
	return sw_exec_config_write(config, state, e);
}

/* A damaged file may have cost it some of the changes, so the admin hears of those. */
static int
undo(struct sw_state *state, struct sw_error *e)
{
	int status = sw_slurm_undo(state, e);
	struct sw_notes damage = {0};

	sw_damage_recent(state, &damage);
	for (size_t i = 0; i < damage.count; i++)
		fprintf(stderr, "%s: %s\n", tool.name, damage.note[i].text);
	sw_notes_free(&damage);
	return status;
}

int
main(int argc, char *argv[])
{
	const char *verb = argv[argc > 0];
	struct sw_tool usage = usage_of(verb);
	struct sw_settings moment = sw_settings_default;
	struct sw_exec_config config = sw_exec_config_default;
	struct sw_arena arena = {0};
	char **words = sw_arena_copy(&arena, argv, ((size_t)argc + 1) * sizeof *argv);
	void *options = usage.options == gather_options ? (void *)&moment : (void *)&config;
	char **operand = sw_cli_parse(&usage, argc, argv, options).operand;
	bool writes = strcmp(verb, "check") != 0, undoes = strcmp(verb, "undo") == 0;
	struct sw_state state;
	struct sw_error e;

	if (!sw_list_has(VERBS, verb))
		sw_cli_usage(&tool, "the first word must be check, set, undo, init, gather or act");
	if (options == &moment && !(moment.now >= 0))
		sw_cli_usage(&tool, "gather needs --now");
	/* As root, it would trust another user's files, and leave some that they cannot write. */
	if (writes && sw_user_become_owner(operand[1], &e) == -1) {
		sw_arena_free(&arena);
		return sw_cli_finish(&tool, -1, &e);
	}

	int status = (undoes ? sw_state_open_to_undo
		: writes     ? sw_state_open_executor
			     : sw_state_open)(&state, operand[1], &e);

	if (status == 0 && undoes) {
		status = undo(&state, &e);
	} else if (status == -1 ||
	    (strcmp(verb, "init") != 0 && sw_exec_config_read(&config, &state, &e) == -1)) {
		status = -1;
	} else if (strcmp(verb, "gather") == 0) {
		status = sw_slurm_gather(&state, &config, moment.now, operand[2], &e);
	} else if (strcmp(verb, "act") == 0) {
		status = sw_slurm_act(&state, &config, operand[2], &e);
	} else {
		/* The options again, now over what is stored. */
		sw_cli_parse(&usage, argc, words, &config);
		status = configure(verb, &state, &config, &e);
	}
	sw_state_close(&state);
	sw_arena_free(&arena);
	return sw_cli_finish(&tool, status, &e);
}
