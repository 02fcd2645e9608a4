/* Shell commands that take the place of stages. See sw-stages(7). */
#ifndef SW_PLAN_COMMAND_H
#define SW_PLAN_COMMAND_H

#include "os/tmpdir.h"
#include "plan/snapshot.h"

enum { SW_STAGES = 6 };

struct sw_stage_name {
	enum sw_stage stage;
	const char *name, *option;
	const char *required; /* the columns that a command must write, as for sw_reader_open */
};

/* In the order of the pipeline. */
extern const struct sw_stage_name sw_stage_names[SW_STAGES];

/* In the same order. NULL is the built-in stage. */
struct sw_commands {
	const char *text[SW_STAGES];
};

#define SW_COMMAND_FIELD(record, member, i, option, tool)                                          \
	{                                                                                          \
		option, SW_TEXT, offsetof(record, member) + (i) * sizeof(const char *),            \
		    .argument = "COMMAND", .help = "shell command in the place of " tool           \
	}

/* The six options or keys, for a record that has a struct sw_commands. */
#define SW_COMMAND_FIELDS(record, member)                                                          \
	SW_COMMAND_FIELD(record, member, 0, "predict-cmd", "sw-predict"),                          \
	    SW_COMMAND_FIELD(record, member, 1, "estimate-cmd", "sw-estimate"),                    \
	    SW_COMMAND_FIELD(record, member, 2, "budget-cmd", "sw-budget"),                        \
	    SW_COMMAND_FIELD(record, member, 3, "policy-cmd", "sw-solve"),                         \
	    SW_COMMAND_FIELD(record, member, 4, "place-cmd", "sw-place"),                          \
	    SW_COMMAND_FIELD(record, member, 5, "lease-cmd", "sw-lease")

/* The set of stages that have a command. */
unsigned sw_commands_stages(const struct sw_commands *commands);

/* How the commands of a live round run. */
struct sw_live_commands {
	const char *dir;    /* the state folder */
	const char *record; /* it gets their outputs */
	double timeout_s;
};

/* Makes the folder that SW_SNAPSHOT names. Remove it even after a failure. */
int sw_command_prepare(struct sw_tmpdir *scratch, const struct sw_snapshot *s, struct sw_error *e);

/* Runs a command from one file to another. `live` is NULL outside a live round. */
int sw_command_run(const char *command, const char *input, const char *output,
    struct sw_tmpdir *scratch, const struct sw_live_commands *live, struct sw_error *e);

/* The file in which a record keeps the output of a stage's command. */
const char *sw_command_kept(const char *record, const char *stage, struct sw_arena *arena);

/* The stages whose output a record has kept, such as "sw-predict and sw-solve", or NULL. */
const char *sw_commands_in_record(const char *record, struct sw_arena *arena);

#endif
