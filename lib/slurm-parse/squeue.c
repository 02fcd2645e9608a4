#include "slurm-parse/squeue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "slurm-parse/tres.h"

enum {
	ID,
	NAME,
	USER,
	UID,
	ACCOUNT,
	PARTITION,
	QOS,
	STATE,
	REASON,
	PRIORITY,
	NICE,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	LIMIT,
	DEADLINE,
	RESTARTS,
	REQUEUE,
	BATCH,
	DEPENDENCY,
	NODES,
	MAX_NODES,
	TASKS,
	TRES,
	PER_JOB,
	PER_NODE,
	PER_TASK,
	PER_SOCKET,
	CPUS_PER_GPU,
	MEMORY_PER_GPU,
	SHARING,
	FEATURES,
	LICENSES,
	RESERVATION,
	CONTIGUOUS,
	NODE_LIST,
	REQUIRED_NODES,
	COMMENT,
	LABEL,
	EXCLUSIVE,
	ACCRUE,
	CPUS,
};

const char *const sw_squeue_fields[] = {"JobID", "JobArrayID/JOBID", "UserName/USER", "UserID",
    "Account", "Partition", "QOS", "State/ST", "Reason", "PriorityLong/PRIORITY", "Nice",
    "SubmitTime/SUBMIT_TIME", "EligibleTime/ELIGIBLE_TIME", "StartTime/START_TIME", "EndTime",
    "TimeLimit/TIME_LIMIT", "Deadline", "RestartCnt", "Requeue", "BatchFlag", "Dependency",
    "NumNodes/NODES", "MaxNodes", "NumTasks", "tres-alloc/TRES_ALLOC", "tres-per-job",
    "tres-per-node/TRES_PER_NODE", "tres-per-task", "tres-per-socket", "cpus-per-tres",
    "mem-per-tres", "OverSubscribe", "Feature", "Licenses", "Reservation", "Contiguous", "NodeList",
    "ReqNodes", "Comment", "Name", "/Exclusive", "/ACCRUE_TIME", "/CPUS", NULL};

const char *const *
sw_squeue_fields_of(const struct sw_slurm_config *conf, struct sw_arena *arena)
{
	const char **fields = sw_arena_copy(arena, sw_squeue_fields, sizeof sw_squeue_fields);

	if (sw_slurm_config_number(conf, "SLURM_VERSION") >= 26)
		fields[EXCLUSIVE] = "Exclusive";
	return fields;
}

bool
sw_squeue_state(const char *state, enum sw_slurm_phase *phase, enum sw_outcome *outcome)
{
	static const struct {
		const char *states;
		enum sw_slurm_phase phase;
		enum sw_outcome outcome;
	} meaning[] = {
	    {"PENDING,REQUEUED,REQUEUE_FED,REQUEUE_HOLD,RESV_DEL_HOLD,SPECIAL_EXIT,EXPEDITING,"
	     "PD,RQ,RF,RH,RD,SE",
		SW_SLURM_PENDING, SW_NO_OUTCOME},
	    {"RUNNING,R", SW_SLURM_RUNNING, SW_NO_OUTCOME},
	    {"CONFIGURING,POWER_UP_NODE,RESIZING,SIGNALING,STOPPED,SUSPENDED,CF,RS,SI,ST,S",
		SW_SLURM_OCCUPYING, SW_NO_OUTCOME},
	    {"COMPLETING,STAGE_OUT,CG,SO", SW_SLURM_COMPLETING, SW_NO_OUTCOME},
	    {"COMPLETED,CD", SW_SLURM_ENDED, SW_DONE},
	    {"CANCELLED,REVOKED,CA,RV", SW_SLURM_ENDED, SW_CANCELLED},
	    {"BOOT_FAIL,DEADLINE,FAILED,LAUNCH_FAILED,NODE_FAIL,OUT_OF_MEMORY,PREEMPTED,TIMEOUT,"
	     "RECONFIG_FAIL,BF,DL,F,NF,OOM,PR,TO",
		SW_SLURM_ENDED, SW_FAILED},
	};

	if (strncmp(state, "CANCELLED ", strlen("CANCELLED ")) == 0)
		state = "CANCELLED";
	for (size_t i = 0; i < SW_COUNT(meaning); i++)
		if (sw_list_has(meaning[i].states, state)) {
			*phase = meaning[i].phase;
			*outcome = meaning[i].outcome;
			return true;
		}
	return false;
}

/* Slurm prints a count that is not set as a huge or negative number. That gives 0. */
static int
read_count(const struct sw_listing *l, int column, int *count, struct sw_error *e)
{
	double value = 0;

	if (sw_listing_number(l, column, column == NODES ? 0 : INT32_MIN, UINT32_MAX, &value, e) ==
	    -1)
		return -1;
	*count = value > 0 && value < SW_MAX_INT ? (int)value : 0;
	return 0;
}

/* Reads a request such as gres:gpu:a100:2. Sets the job's type if it names one. */
static int
read_request(const struct sw_listing *l, int column, struct sw_slurm_job *job, double *gpus,
    struct sw_arena *arena, struct sw_error *e)
{
	struct sw_tres tres;
	const char *type;

	if (sw_tres_gres(sw_listing_cell(l, column), &tres, e) == -1)
		return sw_listing_fail_at(l, column, e);
	*gpus = fmin(sw_tres_gpus(&tres, &type), SW_MAX_INT);
	if (column == CPUS_PER_GPU || column == MEMORY_PER_GPU)
		return 0;
	if (type != NULL && job->type == NULL)
		job->type = sw_arena_text(arena, type);
	for (int i = 0; i < tres.count; i++) {
		const char *name = tres.item[i].name;

		job->shares_gpus |= sw_list_has("gres/shard,gres/mps", name);
		if (!sw_list_has("gres/gpu,gres/cpu", name) &&
		    (type == NULL || strncmp(name, "gres/gpu:", strlen("gres/gpu:")) != 0))
			job->other_needs = "it needs another generic resource, or two types of GPU";
	}
	return 0;
}

/* The TRES has GPUs only if AccountingStorageTRES lists them, so read the requests too. */
static int
read_resources(const struct sw_listing *l, struct sw_slurm_job *job, struct sw_arena *arena,
    struct sw_error *e)
{
	double each[MEMORY_PER_GPU + 1], gpus;
	struct sw_tres tres;
	const char *type;
	int tasks;

	if (sw_tres_parse(sw_listing_cell(l, TRES), &tres, e) == -1)
		return sw_listing_fail_at(l, TRES, e);
	if (read_count(l, NODES, &job->nodes, e) == -1 ||
	    read_count(l, MAX_NODES, &job->max_nodes, e) == -1 ||
	    read_count(l, TASKS, &tasks, e) == -1)
		return -1;
	gpus = sw_tres_gpus(&tres, &type);
	job->type = sw_arena_text(arena, type);
	for (int column = PER_JOB; column <= MEMORY_PER_GPU; column++)
		if (read_request(l, column, job, &each[column], arena, e) == -1)
			return -1;

	/* NumNodes of a waiting job is Slurm's guess, which for -N1-4 is 4 although 1 will do. */
	job->min_nodes = (int)fmin(sw_tres_get(&tres, "node"), SW_MAX_INT);
	if (job->phase == SW_SLURM_PENDING && each[PER_NODE] > 0 && job->min_nodes > 0 && tasks > 0)
		job->nodes = (int)fmin(job->nodes, fmax(job->min_nodes, tasks));

	double nodes = fmax(job->nodes, 1);

	if (gpus == 0 || job->phase == SW_SLURM_PENDING)
		gpus = fmax(fmax(gpus, each[PER_JOB]),
		    fmax(fmax(each[PER_NODE], each[PER_SOCKET]) * nodes, each[PER_TASK] * tasks));
	job->gpus = (int)fmin(gpus, SW_MAX_INT);
	job->gpus_per_node = (int)each[PER_NODE];
	job->gpus_per_task = (int)each[PER_TASK];
	job->cpus = fmax(sw_tres_get(&tres, "cpu"), each[CPUS_PER_GPU] * job->gpus);
	/* A pending job's TRES may count fewer nodes than it needs, so scale the memory. */
	job->memory_mb =
	    fmax(sw_tres_get(&tres, "mem") * nodes / fmax(1, sw_tres_get(&tres, "node")),
		each[MEMORY_PER_GPU] * job->gpus);
	if (each[PER_SOCKET] > 0)
		job->other_needs = "it counts its GPUs by socket";
	return 0;
}

static void
read_texts(const struct sw_listing *l, struct sw_slurm_job *job, struct sw_arena *arena)
{
	bool heterogeneous = strchr(sw_listing_cell(l, NAME), '+') != NULL;

	job->id = sw_arena_text(arena, sw_listing_cell(l, ID));
	job->name = sw_listing_text(l, NAME, arena);
	if (job->name == NULL || strchr(job->name, '[') != NULL)
		job->name = job->id;
	job->state = sw_arena_text(arena, sw_listing_cell(l, STATE));
	job->tres = sw_listing_text(l, TRES, arena);
	job->user = sw_listing_text(l, USER, arena);
	job->account = sw_listing_text(l, ACCOUNT, arena);
	job->partition = sw_listing_text(l, PARTITION, arena);
	job->qos = sw_listing_text(l, QOS, arena);
	job->reason = sw_arena_text(arena, sw_listing_cell(l, REASON));
	job->comment = sw_listing_text(l, COMMENT, arena);
	job->features = sw_listing_text(l, FEATURES, arena);
	job->node_list = sw_listing_text(l, NODE_LIST, arena);
	job->required_nodes = sw_listing_text(l, REQUIRED_NODES, arena);
	job->label = sw_listing_text(l, LABEL, arena);
	job->dependency = sw_listing_text(l, DEPENDENCY, arena);
	/* A deadline or reservation may pass while a requeued job waits, which then never runs. */
	job->requeueable = !heterogeneous && strcmp(sw_listing_cell(l, REQUEUE), "1") == 0 &&
	    strcmp(sw_listing_cell(l, BATCH), "0") != 0 &&
	    sw_slurm_absent(sw_listing_cell(l, DEADLINE)) &&
	    sw_slurm_absent(sw_listing_cell(l, RESERVATION));
	/* From 26.05 OverSubscribe is NO for a plain job too, and a field of its own tells. */
	job->exclusive = l->place[EXCLUSIVE] != SW_NONE
	    ? sw_list_has("NODE,USER,MCS,TOPO,YES", sw_listing_cell(l, EXCLUSIVE))
	    : !sw_list_has("OK,YES", sw_listing_cell(l, SHARING));
	if (heterogeneous)
		job->other_needs = "it is a part of a heterogeneous job";
	else if (!sw_slurm_absent(sw_listing_cell(l, LICENSES)))
		job->other_needs = "it needs a licence";
	else if (!sw_slurm_absent(sw_listing_cell(l, RESERVATION)))
		job->other_needs = "it asks for a reservation";
	else if (strcmp(sw_listing_cell(l, CONTIGUOUS), "1") == 0)
		job->other_needs = "it needs contiguous nodes";
	else if (job->required_nodes != NULL)
		job->other_needs = SW_NAMES_NODES;
}

int
sw_squeue_next(
    struct sw_listing *l, struct sw_slurm_job *job, struct sw_arena *arena, struct sw_error *e)
{
	int got = sw_listing_next(l, e);

	if (got != 1)
		return got;
	*job = (struct sw_slurm_job){.uid = -1};
	job->priority = job->nice = job->limit_s = NAN;
	job->submit = job->eligible = job->start = job->end = NAN;
	job->accrue = l->place[ACCRUE] == SW_NONE ? NAN : INFINITY;
	read_texts(l, job, arena);
	/* A state of a later release: neither start such a job nor give its GPUs away. */
	if (!sw_squeue_state(job->state, &job->phase, &job->outcome)) {
		job->phase = job->node_list != NULL ? SW_SLURM_OCCUPYING : SW_SLURM_PENDING;
		job->reason = job->state;
		job->unknown_state = true;
	}
	if (sw_listing_uid(l, UID, &job->uid, e) == -1 ||
	    sw_listing_number(l, PRIORITY, 0, UINT32_MAX, &job->priority, e) == -1 ||
	    sw_listing_number(l, NICE, INT32_MIN, INT32_MAX, &job->nice, e) == -1 ||
	    sw_listing_number(l, CPUS, 0, SW_MAX_INT, &job->num_cpus, e) == -1 ||
	    sw_listing_time(l, SUBMIT, &job->submit, e) == -1 ||
	    sw_listing_time(l, ELIGIBLE, &job->eligible, e) == -1 ||
	    sw_listing_time(l, ACCRUE, &job->accrue, e) == -1 ||
	    sw_listing_time(l, START, &job->start, e) == -1 ||
	    sw_listing_time(l, END, &job->end, e) == -1 ||
	    sw_listing_duration(l, LIMIT, &job->limit_s, e) == -1 ||
	    read_count(l, RESTARTS, &job->restarts, e) == -1)
		return -1;
	/* Priority, unlike PriorityLong, is printed as a fraction of the largest possible. */
	if (job->priority < 1)
		job->priority = round(job->priority * UINT32_MAX);
	return read_resources(l, job, arena, e) == -1 ? -1 : 1;
}

/* A round puts ids into commands, and needs every job's submission time. */
static int
check_job(const struct sw_listing *l, const struct sw_slurm_job *job, struct sw_error *e)
{
	struct sw_slurm_id id;

	for (int column = ID; column <= NAME; column++)
		if (sw_slurm_id(sw_listing_cell(l, column), &id, e) == -1)
			return sw_listing_fail_at(l, column, e);
	if (!isnan(job->submit))
		return 0;
	return sw_listing_fail(l, SUBMIT, e, "a job must have one");
}

static int
by_name(const void *a, const void *b)
{
	return sw_name_order(
	    ((const struct sw_slurm_job *)a)->name, ((const struct sw_slurm_job *)b)->name);
}

int
sw_squeue_parse(struct sw_squeue *q, struct sw_listing *l, double now, struct sw_error *e)
{
	struct sw_slurm_job row;
	size_t kept = 0;
	int got;

	q->now = now;
	while ((got = sw_squeue_next(l, &row, &q->arena, e)) == 1) {
		if (check_job(l, &row, e) == -1)
			return -1;
		row.nodes += row.nodes == 0;
		*SW_PUSH(q->job, q->count, q->room) = row;
	}
	sw_sort(q->job, q->count, sizeof *q->job, by_name);
	for (size_t i = 0; i < q->count; i++) {
		const struct sw_slurm_job *job = &q->job[i];

		/* The controller's clock may be ahead of ours. */
		q->now = fmax(q->now, job->submit);
		if (job->phase != SW_SLURM_PENDING)
			q->now = fmax(q->now, job->start);
		if (job->phase == SW_SLURM_ENDED && job->end < now + 3600)
			q->now = fmax(q->now, job->end);
		/* A job that asks for several partitions may be listed in each. */
		if (sw_index_add(&q->index, job->name, kept) == kept)
			q->job[kept++] = *job;
	}
	q->count = kept;
	return got;
}

int
sw_squeue_query(struct sw_squeue *queue, const struct sw_slurm_config *conf, const char *names,
    double timeout_s, struct sw_error *e)
{
	const char *const argv[] = {"squeue", "--all", "--array", "--local", "--states=all",
	    names == NULL ? NULL : "-j", names, NULL};
	struct sw_listing l;
	struct sw_arena arena = {0};
	int status = sw_listing_query(&l, argv, sw_squeue_fields_of(conf, &arena), timeout_s, e);

	sw_arena_free(&arena);
	sw_squeue_free(queue);
	if (status == 0 && (status = sw_squeue_parse(queue, &l, (double)time(NULL), e)) == -1)
		sw_squeue_free(queue);
	sw_listing_close(&l);
	return status;
}

const struct sw_slurm_job *
sw_squeue_find(const struct sw_squeue *queue, const char *name)
{
	size_t i = sw_index_find(&queue->index, name);

	return i == SW_NONE ? NULL : &queue->job[i];
}

/* Slurm has some 200 reasons, and adds more in each release. These are how they begin. */
enum sw_reason_kind
sw_squeue_reason(const char *reason)
{
	/* It gives the first two also for nodes that are busy or reserved. */
	static const char turn[] =
	    "ReqNodeNotAvail,Nodes required,None,Priority,Resources,WaitingForScheduling,"
	    "SchedDefer,Cleaning,Prolog,NodeDown,BeginTime";
	static const char limit[] = "QOS,Assoc,Max,JobArrayTaskLimit";
	static const char hold[] =
	    "Dependency,JobHeld,JobHold,Job's ,job requeued,job_requeued,launch failed,launch_failed,"
	    "user env,user_env,Partition,BadConstraints,Constraints,Invalid,Account,Licenses,"
	    "Reservation,BurstBuffer,FedJobLock,FrontEndDown,DeadLine,Power,SystemFailure,"
	    "JobLaunchFailure,NonZeroExitCode,RaisedSignal,TimeLimit,InactiveLimit,OutOfMemory";

	/* From 25.11 a topology plugin has its own words for Resources. */
	if (sw_list_has_prefix_of(turn, reason) || strstr(reason, " topology") != NULL)
		return SW_REASON_TURN;
	if (strcmp(reason, "Dependency") == 0)
		return SW_REASON_DEPENDENCY;
	if (sw_list_has_prefix_of(limit, reason))
		return SW_REASON_LIMIT;
	return sw_list_has_prefix_of(hold, reason) ? SW_REASON_HOLD : SW_REASON_UNKNOWN;
}

bool
sw_squeue_blocked(const struct sw_slurm_job *job, double now)
{
	/* An update resets the reason for a moment, so check the causes themselves too. */
	return !(job->priority > 0) || job->dependency != NULL || job->eligible > now + 1 ||
	    sw_squeue_reason(job->reason) != SW_REASON_TURN;
}

bool
sw_squeue_awaits_turn(const struct sw_squeue *queue, const struct sw_slurm_job *job)
{
	return job != NULL && job->phase == SW_SLURM_PENDING && !sw_squeue_blocked(job, queue->now);
}

void
sw_squeue_free(struct sw_squeue *queue)
{
	free(queue->job);
	sw_index_free(&queue->index);
	sw_arena_free(&queue->arena);
	*queue = (struct sw_squeue){0};
}
