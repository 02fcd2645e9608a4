#include <errno.h>
#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "os/clock.h"
#include "round/privacy.h"
#include "round/round.h"
#include "status/owners.h"

#define LOCK_WAIT_S 60
#define POLL_S 0.1
#define LONGEST_REST_S 5
#define FIRST_RETRY_S 1
#define LONGEST_RETRY_S 30

struct options {
	struct sw_settings given;
	bool act;
	double watch_s;
};

static const struct sw_field options[] = {
    {SW_FIELD("act", SW_FLAG, struct options, act),
	.help = "carry out the actions instead of printing them"},
    {SW_FIELD("watch", SW_SECONDS, struct options, watch_s), 1e-3, SW_MAX_SECONDS, .argument = "S",
	.help = "keep running for S seconds, and run a round whenever one is due"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-round",
    .synopsis = "[--act [--watch S]] [OPTION ...] [DIR]",
    .summary = "Gather, plan and record one round, and print its actions or carry them out.",
    .options = options,
    .stages = SW_PIPELINE,
    .min_operands = 1,
    .max_operands = 1,
    .dir_operand = 1,
};

/* Returns the number of actions that failed, or -1. */
static int
run(struct sw_state *state, const struct options *opt, struct sw_error *e)
{
	struct sw_notes warnings = {0};
	struct sw_error line;
	int status = sw_privacy_enforce(state, e) == -1
	    ? -1
	    : sw_round_run(state, &opt->given, opt->act, &warnings, e);

	if (sw_owners_publish(state, &warnings, &line) == -1 && status != -1)
		sw_notes_add(&warnings, NULL, SW_WARNING, "%s", line.text);
	for (size_t i = 0; i < warnings.count; i++) {
		sw_error_set(&line, "%s", sw_notes_line(&warnings, i));
		sw_cli_warn(&tool, &line);
	}
	sw_notes_free(&warnings);
	return status;
}

/* Whoever has the lock is running the round, and may have run it by the time that we get it. */
static int
run_if_due(struct sw_state *state, const struct options *opt, struct sw_error *e)
{
	if (!sw_round_due(state))
		return 0;
	if (sw_state_lock(state, 0, e) == -1)
		return errno == EWOULDBLOCK ? 0 : -1;
	return sw_round_due(state) ? run(state, opt, e) : 0;
}

/* Sets *opened once the folder has been found to be ours. */
static int
step(const char *dir, const struct options *opt, bool *opened, struct sw_error *e)
{
	struct sw_state state;
	int status = sw_state_open_admin(&state, dir, e);

	*opened |= status == 0;
	state.watching = opt->watch_s > 0;
	if (status == 0 && state.watching)
		status = run_if_due(&state, opt, e);
	else if (status == 0 && (status = sw_state_lock(&state, LOCK_WAIT_S, e)) == 0)
		status = run(&state, opt, e);
	sw_state_close(&state);
	return status;
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	double end = sw_clock_seconds() + opt.watch_s, retry_s = 0;
	bool failed = false, opened = false;
	struct sw_error e, last = {""};

	if (opt.watch_s > 0 && !opt.act)
		sw_cli_usage(&tool, "--watch needs --act");
	if (opt.watch_s > 0 && !isnan(args.settings.now))
		sw_cli_usage(&tool, "--watch does not go with --now");
	opt.given = args.settings;
	for (;;) {
		double began = sw_clock_seconds();
		int status = step(args.operand[0], &opt, &opened, &e);

		if (status != -1) {
			retry_s = 0;
		} else {
			if (retry_s == 0 || strcmp(e.text, last.text) != 0)
				sw_cli_warn(&tool, &e);
			last = e;
			retry_s = fmin(fmax(2 * retry_s, FIRST_RETRY_S), LONGEST_RETRY_S);
		}
		failed |= status != 0;

		double now = sw_clock_seconds();
		/* Sleep as long as the round took, so that many events cannot use a whole CPU. */
		double rest_s = fmax(fmin(fmax(now - began, POLL_S), LONGEST_REST_S), retry_s);

		if (now >= end || !opened)
			return failed ? SW_EXIT_FAILURE : 0;
		sw_clock_sleep(fmin(rest_s, end - now));
	}
}
