#include "slurm-sched/parameters.h"

#include <math.h>
#include <string.h>

#define PARAMETER(name) #name, offsetof(struct sw_sched_parameters, name)
#define GROUP(name, group) name, offsetof(struct sw_sched_parameters, bf_max_job[group])

static const struct {
	const char *name;
	size_t offset;
	double least; /* a value below it is ignored, but -1 turns a scheduler off */
	double otherwise;
} options[] = {
    {PARAMETER(batch_sched_delay), 0, 3},
    {PARAMETER(sched_interval), 0, 60},
    {PARAMETER(default_queue_depth), 1, 100},
    {PARAMETER(bf_interval), 1, 30},
    {PARAMETER(bf_window), 1, 1440},
    {PARAMETER(bf_resolution), 1, 60},
    {PARAMETER(bf_max_job_test), 1, 500},
    {PARAMETER(bf_max_job_start), 1, INFINITY},
    {GROUP("bf_max_job_user", SW_OF_USER), 1, INFINITY},
    {GROUP("bf_max_job_part", SW_OF_PARTITION), 1, INFINITY},
    {GROUP("bf_max_job_user_part", SW_OF_USER_IN_PARTITION), 1, INFINITY},
    {GROUP("bf_max_job_assoc", SW_OF_ASSOCIATION), 1, INFINITY},
};

/* The other SchedulerParameters that decide which job starts when. */
static const char *const unmodelled_options[] = {"assoc_limit_stop", "bf_busy_nodes",
    "bf_hetjob_immediate", "bf_hetjob_prio", "bf_job_part_count_reserve", "bf_max_job_array_resv",
    "bf_max_time", "bf_min_age_reserve", "bf_min_prio_reserve", "bf_node_space_size",
    "bf_topopt_enable", "bf_window_linear", "max_switch_wait", "partition_job_depth",
    "sched_max_job_start", "spec_cores_first", "pack_serial_at_end"};

/* Parameters that do so unless they are absent, or have a value that begins with one of these. */
static const struct {
	const char *name, *harmless;
} unmodelled_keys[] = {
    {"PreemptType", "preempt/none"},
    {"TopologyPlugin", "topology/none,topology/default,topology/flat"},
    {"SelectType", "select/cons_tres,select/cons_res"},
    {"PriorityUsageResetPeriod", "NONE,none"},
    {"PrioritySiteFactorPlugin", "site_factor/none"},
    {"CompleteWait", "0"},
    {"Licenses", NULL},
    {"NodeSet", NULL},
    {"DownNodes", NULL},
    {"ResumeProgram", NULL},
    {"Prolog", NULL},
    {"Prolog[0]", NULL},
    {"PrologSlurmctld", NULL},
    {"Epilog", NULL},
    {"Epilog[0]", NULL},
};

struct sw_sched_parameters
sw_sched_parameters_of(const struct sw_slurm_config *config)
{
	struct sw_sched_parameters p;
	struct sw_error ignored;

	for (size_t i = 0; i < SW_COUNT(options); i++) {
		double *value = (double *)((char *)&p + options[i].offset);

		*value = options[i].otherwise;
		sw_slurm_config_option(config, "SchedulerParameters", options[i].name, value);
		if (*value < options[i].least)
			*value = *value == -1 && strstr(options[i].name, "interval") != NULL
			    ? INFINITY
			    : options[i].otherwise;
	}
	p.bf_window *= 60;
	if (sw_slurm_config_contains(config, "SchedulerType", "builtin"))
		p.bf_interval = INFINITY;
	if (sw_slurm_duration(sw_slurm_config_value(config, "PriorityCalcPeriod"), &p.calc_period,
		&ignored) == -1 ||
	    !(p.calc_period > 0))
		p.calc_period = 300;
	if (config->file == NULL) {
		p.batch_sched_delay = p.bf_interval = p.bf_resolution = p.calc_period = 0;
		p.bf_window = INFINITY;
	}
	return p;
}

const char *
sw_sched_unmodelled(const char *list, const struct sw_slurm_config *config, struct sw_arena *arena)
{
	for (size_t i = 0; i < SW_COUNT(unmodelled_options); i++)
		if (sw_slurm_config_option(
			config, "SchedulerParameters", unmodelled_options[i], &(double){0}))
			list = sw_list_append(list, ", ", unmodelled_options[i], arena);
	for (size_t i = 0; i < SW_COUNT(unmodelled_keys); i++) {
		const char *value = sw_slurm_config_value(config, unmodelled_keys[i].name);

		if (!sw_slurm_absent(value) &&
		    !sw_list_has_prefix_of(unmodelled_keys[i].harmless, value))
			list = sw_list_append(list, ", ", unmodelled_keys[i].name, arena);
	}
	for (size_t i = 0; i < config->partitions; i++)
		if (config->partition[i].oversubscribe != NULL &&
		    !sw_list_has_prefix_of("NO,no,No", config->partition[i].oversubscribe))
			return sw_list_append(list, ", ", "OverSubscribe", arena);
	return list;
}
