#include "exec-slurm/exec_config.h"

#include <errno.h>
#include <string.h>

#include "os/files.h"
#include "slurm-sched/steering.h"
#include "table/keyvalue.h"

#define KEY(name, type, member) SW_FIELD(name, type, struct sw_exec_config, member)

const struct sw_field sw_exec_config_fields[] = {
    {KEY("level", SW_WORD, level), .words = sw_level_words,
	.help = "only report, set priorities, or also preempt"},
    {KEY("site-factor", SW_INT, site_factor), 1, 1e9, .argument = "N",
	.help = "SiteFactor is set from 0 to this"},
    {KEY("partition", SW_NAME, partitions), .argument = "LIST",
	.help = "act only on jobs of these partitions, or ALL"},
    {KEY("account", SW_NAME, accounts), .argument = "LIST",
	.help = "act only on jobs of these accounts, or ALL"},
    {KEY("same-class", SW_NAME, same_class), .argument = "LIST",
	.help = "reorder across these QOS, whatever their priorities; or ALL, or NONE"},
    {KEY("fair-share", SW_BOOL, fair_share), .help = "take the account tree from sshare"},
    {KEY("events", SW_NAME, events), .argument = "DIR", .help = "where jobs report their epochs"},
    {KEY("call-timeout", SW_SECONDS, call_timeout_s), 0.1, 3600, .argument = "S",
	.help = "limit on each Slurm command"},
    {KEY("start-timeout", SW_SECONDS, start_timeout_s), 1, 3600, .argument = "S",
	.help = "how long Slurm may take to start a job on free GPUs"},
    {0},
};

const struct sw_exec_config sw_exec_config_default = {
    .site_factor = SW_SITE_FACTOR,
    .partitions = "ALL",
    .accounts = "ALL",
    .same_class = "NONE",
    .fair_share = true,
    .events = "events",
    .call_timeout_s = 60,
    .start_timeout_s = 45,
};

int
sw_exec_config_read(struct sw_exec_config *config, struct sw_state *state, struct sw_error *e)
{
	const char *path = sw_state_path(state, "executor.tsv");

	*config = sw_exec_config_default;
	if (strcmp(state->config.executor, "slurm") != 0)
		return sw_fail(
		    e, "%s: its executor is %s, not slurm", state->dir, state->config.executor);
	if (sw_state_read(state, "executor.tsv", sw_exec_config_fields, config, e) == -1)
		return -1;
	if (strchr(config->partitions, ' ') != NULL || strstr(config->same_class, ", ") != NULL ||
	    strstr(config->accounts, ", ") != NULL)
		return sw_fail(e, "%s: write a list with commas and no blanks, as a,b", path);
	return 0;
}

int
sw_exec_config_write(
    const struct sw_exec_config *config, struct sw_state *state, struct sw_error *e)
{
	const char *events = sw_exec_config_events(config, state);

	if (mkdir(events, 0700) == 0 ? chmod(events, SW_EVENTS_MODE) == -1 : errno != EEXIST)
		return sw_files_fail(events, e);
	return sw_keyvalue_write(
	    sw_exec_config_fields, sw_state_path(state, "executor.tsv"), config, e);
}

const char *
sw_exec_config_events(const struct sw_exec_config *config, struct sw_state *state)
{
	return config->events[0] == '/' ? config->events : sw_state_path(state, config->events);
}

bool
sw_exec_config_restricts(const char *list)
{
	return strcmp(list, "ALL") != 0;
}

/* A job's priority counts in each of its partitions, so all of them must be the planner's. */
bool
sw_exec_config_covers(const struct sw_exec_config *config, const struct sw_slurm_job *job)
{
	return config->level != SW_LEVEL_REPORT &&
	    (!sw_exec_config_restricts(config->accounts) ||
		sw_list_has(config->accounts, job->account)) &&
	    (!sw_exec_config_restricts(config->partitions) ||
		sw_list_is_subset(job->partition, config->partitions));
}
