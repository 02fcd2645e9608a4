/* Is the cluster set up for each level? */
#include "exec-slurm/executor.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "exec-slurm/cluster_state.h"
#include "os/process.h"
#include "slurm-sched/raises.h"
#include "slurm-sched/steering.h"

/* Enough to write a checkpoint of some gigabytes to a shared filesystem. */
enum { KILL_WAIT_S = 60 };

/* For advice that no level depends on. */
#define NO_LEVEL (SW_LEVEL_PREEMPT + 1)

struct setup_check {
	const struct sw_exec_config *config;
	const struct sw_slurm_config *conf;
	struct sw_notes *advice;
	int problems;
};

/* Adds a note, which is a problem at level `needed_from` and above, and else a warning. */
#define advise(a, needed_from, ...)                                                                \
	sw_notes_add((a)->advice, NULL,                                                            \
	    (a)->config->level >= (needed_from) ? ((a)->problems++, SW_PROBLEM) : SW_WARNING,      \
	    __VA_ARGS__)

static void
check_accounting(struct setup_check *a)
{
	if (!sw_access_has_database(a->conf))
		advise(a, SW_LEVEL_PREEMPT,
		    "there is no accounting database, so earlier runs and finished jobs are unknown: "
		    "set AccountingStorageType=accounting_storage/slurmdbd");
	else if (!sw_list_has(sw_slurm_config_value(a->conf, "AccountingStorageTRES"), "gres/gpu"))
		advise(a, NO_LEVEL,
		    "GPUs are not accounted, so finished jobs cannot inform forecasts: "
		    "add gres/gpu to AccountingStorageTRES");
}

static void
check_priority(struct setup_check *a)
{
	bool joined = strcmp(a->config->same_class, "NONE") != 0;
	double weights = sw_steering_spread(a->conf) + (joined ? a->conf->qos : 0);

	if (!sw_slurm_config_contains(a->conf, "PriorityType", "multifactor"))
		advise(a, SW_LEVEL_ADVISORY,
		    "levels advisory and preempt need SiteFactor: set PriorityType=priority/multifactor");
	if (sw_slurm_config_contains(a->conf, "PrioritySiteFactorPlugin", "site_factor/") &&
	    !sw_slurm_config_contains(a->conf, "PrioritySiteFactorPlugin", "none"))
		advise(a, SW_LEVEL_ADVISORY,
		    "a plugin would overwrite the planner's SiteFactor: unset PrioritySiteFactorPlugin");
	if (sw_slurm_config_contains(a->conf, "PriorityFlags", "INCR_ONLY"))
		advise(a, SW_LEVEL_ADVISORY,
		    "Slurm could not take a raise back, not even for undo: "
		    "remove INCR_ONLY from PriorityFlags");
	if (a->config->site_factor < 2 * weights && isfinite(weights))
		advise(a, NO_LEVEL,
		    "the weights within a class add up to %.0f, and may outweigh the plan: "
		    "for the plan's order exactly, set site-factor to %.0f",
		    weights, 10 * weights);
}

static void
check_requeue(struct setup_check *a)
{
	double kill_wait_s = sw_slurm_config_number(a->conf, "KillWait");

	if (kill_wait_s < KILL_WAIT_S)
		advise(a, kill_wait_s < 1 ? SW_LEVEL_PREEMPT : NO_LEVEL,
		    "a preempted job has only %.0f s to save its work: for level preempt, "
		    "set KillWait=%d or more",
		    kill_wait_s, KILL_WAIT_S);
	if (!sw_list_has("1,Yes,yes", sw_slurm_config_value(a->conf, "JobRequeue")))
		advise(a, NO_LEVEL,
		    "only jobs submitted with --requeue can be preempted: set JobRequeue=1");
	if (!sw_list_has("1,Yes,yes", sw_slurm_config_value(a->conf, "JobFileAppend")))
		advise(a, NO_LEVEL,
		    "a preempted job's output is emptied when it starts again, unless it has "
		    "--open-mode=append: for level preempt, set JobFileAppend=1");
}

static int
check_rights(struct setup_check *a, struct sw_error *e)
{
	int privileged = sw_access_rights(a->conf, a->config->call_timeout_s, e);
	const struct passwd *me = getpwuid(geteuid());

	if (privileged == SW_PLAIN_USER)
		advise(a, SW_LEVEL_ADVISORY,
		    "levels advisory and preempt need an Operator's rights: "
		    "sacctmgr modify user %s set AdminLevel=Operator",
		    me != NULL ? me->pw_name : "USER");
	else if (privileged == SW_OPERATOR && a->config->level != SW_LEVEL_REPORT)
		sw_notes_add(a->advice, NULL, SW_NOTE,
		    "it will mark a raised job in its Comment, if that is empty: "
		    "with AdminLevel=Administrator it would use AdminComment");
	return privileged == -1 ? -1 : 0;
}

static void
check_scope(struct setup_check *a, struct sw_cluster_state *slurm, const char *names, bool account)
{
	if (!sw_exec_config_restricts(names) || (account && slurm->shares.count == 0))
		return;
	for (const char *name; (name = sw_list_take(&names, ",", &a->advice->arena)) != NULL;)
		if (account ? sw_tree_find(&slurm->shares, name, NULL, NULL) == SW_NONE
			    : sw_nodes_partition(&slurm->nodes, name) == NULL)
			advise(a, SW_LEVEL_REPORT, "Slurm has no %s named '%.80s'",
			    account ? "account" : "partition with GPUs", name);
}

static void
check_classes(struct setup_check *a, const struct sw_cluster_state *slurm)
{
	for (const char *rest = a->config->same_class, *name;
	     (name = sw_list_take(&rest, ",", &a->advice->arena)) != NULL;)
		if (!sw_list_has("ALL,NONE", name) &&
		    sw_index_find(&slurm->qos.index, name) == SW_NONE)
			advise(a, SW_LEVEL_REPORT, "Slurm has no QOS named '%.80s'", name);
}

/*
 * To pass any job of its own class, a job needs room for the spread, and for the distances between
 * the jobs of the order. Three times the spread leaves that between two classes, with some to
 * spare.
 */
static void
check_room(struct setup_check *a, const struct sw_qos_list *list)
{
	double spread = sw_steering_spread(a->conf), wanted = 3 * spread + 1000;

	for (size_t i = 0; i < list->index.count; i++) {
		const char *name = list->qos[i].name;
		double gap = list->qos[i].gap, room = sw_steering_room_in(a->conf, gap);

		if (gap >= wanted)
			continue;
		advise(a, NO_LEVEL,
		    "the weights leave too little room for the QOS %s: the jobs of users who may "
		    "use it can be raised by only %.0f without passing a higher class, so Slurm's "
		    "order holds for %s of them: %s, or join the classes with --same-class",
		    name, room, room > 0 ? "some" : "all",
		    isinf(spread) ? "remove NO_NORMAL_* from PriorityFlags"
			: gap <= 0
			? "give the higher classes higher QOS priorities, and those a PriorityWeightQOS"
			: sw_arena_printf(&a->advice->arena, "set PriorityWeightQOS=%.0f",
			      1000 * ceil(a->conf->qos * wanted / gap / 1000)));
	}
}

/* Another PriorityWeightQOS would not help here: it scales both the distance and the room. */
static void
check_joined(struct setup_check *a, const struct sw_qos_list *list)
{
	const struct sw_qos *end = list->qos + list->index.count, *tightest = list->qos;
	double apart = 0;

	for (const struct sw_qos *q = list->qos; q < end; q++) {
		tightest = q->gap < tightest->gap ? q : tightest;
		for (const struct sw_qos *other = list->qos; other < end; other++)
			if (other->level == q->level)
				apart = fmax(apart, other->points - q->points);
	}
	if (apart > 0 && apart >= SW_ORDERING_SHARE * tightest->gap)
		advise(a, NO_LEVEL,
		    "joined QOS are %.0f points apart, too far to raise the job of a user who may "
		    "use the QOS %s: give them the same priority",
		    apart, tightest->name);
}

/* The QOS by level, or the partitions by tier, as in "a, then b and c". NULL if all are equal. */
static const char *
in_order(const struct sw_cluster_state *slurm, bool qos, struct sw_arena *arena)
{
	size_t count = qos ? slurm->qos.index.count : slurm->nodes.partitions;
	const char *order = NULL;

	for (double rank = qos ? 0 : sw_nodes_top_tier(&slurm->nodes); isfinite(rank);) {
		const char *names = NULL;
		double next = -INFINITY;

		for (size_t i = 0; i < count; i++) {
			double own = qos ? slurm->qos.qos[i].level : slurm->nodes.partition[i].tier;

			if (own == rank)
				names = sw_list_append(names, " and ",
				    qos ? slurm->qos.qos[i].name : slurm->nodes.partition[i].name,
				    arena);
			next = own < rank ? fmax(next, own) : next;
		}
		order = sw_list_append(order, ", then ", names, arena);
		rank = next;
	}
	return order != NULL && strchr(order, ',') != NULL ? order : NULL;
}

/* Says what the level will and will not change. */
static void
describe_level(struct setup_check *a, const struct sw_cluster_state *slurm)
{
#define say(...) sw_notes_add(a->advice, NULL, SW_NOTE, __VA_ARGS__)
	const char *tiers = in_order(slurm, false, &a->advice->arena);

	if (slurm->is_private)
		say("PrivateData is set, so only the admin will read the folder, and each user "
		    "what sw-why says of their own jobs");
	if (a->config->level == SW_LEVEL_REPORT) {
		say("level report changes nothing in Slurm");
		return;
	}
	say("level %s will reorder waiting GPU jobs within each class, whatever their age, size, "
	    "fair-share factor and PriorityJobFactor",
	    sw_level_words[a->config->level]);
	if (sw_exec_config_restricts(a->config->partitions))
		say("it will act only on jobs of these partitions: %s", a->config->partitions);
	if (sw_exec_config_restricts(a->config->accounts))
		say("it will act only on jobs of these accounts: %s", a->config->accounts);
	say("a GPU job that it raises may overtake jobs of its own class that it does not order, "
	    "such as those without GPUs");
	if (tiers != NULL)
		say("it will keep the order of the partitions' tiers: %s", tiers);
	if (slurm->qos.levels > 1)
		say("it will raise no job past one of another class of QOS, so Slurm's priorities "
		    "decide between these: %s (--same-class joins some)",
		    in_order(slurm, true, &a->advice->arena));
	if (tiers == NULL && slurm->qos.levels <= 1)
		say("all jobs are of one class: no tier, QOS priority or preemption sets any apart");
	say("%s",
	    a->config->level == SW_LEVEL_PREEMPT
		? "it will requeue jobs that opt in, but never for a job of a lower class"
		: "it will stop no job");
	say("it will not change limits, reservations, dependencies, placement or Slurm's own preemption");
#undef say
}

/* Cron gives a command almost no environment. */
static void
check_cron(struct setup_check *a)
{
	const char *squeue = sw_process_find("squeue", &a->advice->arena);
	const char *conf = getenv("SLURM_CONF");

	if (squeue != NULL && access("/usr/bin/squeue", X_OK) == -1)
		advise(a, NO_LEVEL,
		    "cron will not find Slurm: put PATH=%.*s:/usr/bin:/bin in the crontab",
		    (int)(strlen(squeue) - strlen("/squeue")), squeue);
	if (conf != NULL)
		advise(a, NO_LEVEL, "cron needs SLURM_CONF=%s in the crontab", conf);
}

int
sw_setup_check(const struct sw_exec_config *config, struct sw_notes *advice, struct sw_error *e)
{
	struct sw_cluster_state slurm;
	struct setup_check a = {.config = config, .conf = &slurm.conf, .advice = advice};
	int status = sw_cluster_state_query(&slurm, (double)time(NULL), NULL, config, e);

	if (status == 0 && (status = check_rights(&a, e)) == 0) {
		check_accounting(&a);
		check_priority(&a);
		check_requeue(&a);
		check_scope(&a, &slurm, config->partitions, false);
		check_scope(&a, &slurm, config->accounts, true);
		check_cron(&a);
		check_classes(&a, &slurm);
		check_room(&a, &slurm.qos);
		if (slurm.qos.levels > 1)
			check_joined(&a, &slurm.qos);
		describe_level(&a, &slurm);
	}
	sw_cluster_state_free(&slurm);
	if (a.problems > 0)
		return sw_fail(
		    e, "the cluster is not ready for level %s", sw_level_words[config->level]);
	return status;
}
