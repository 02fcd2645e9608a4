/* The jobs that the controller knows, from squeue: one for each task of an array. */
#ifndef SW_SLURM_PARSE_SQUEUE_H
#define SW_SLURM_PARSE_SQUEUE_H

#include "model/job.h"
#include "slurm-parse/config.h"
#include "slurm-parse/listing.h"

enum sw_slurm_phase {
	SW_SLURM_PENDING,
	SW_SLURM_RUNNING,
	SW_SLURM_OCCUPYING,  /* it has its GPUs, but is suspended, stopped or being set up */
	SW_SLURM_COMPLETING, /* ended or requeued, and its GPUs are not free yet */
	SW_SLURM_ENDED,
};

#define SW_NAMES_NODES "it names nodes to use or to avoid"

/* Text that is not given is NULL, and such a time is NAN. */
struct sw_slurm_job {
	const char *name;  /* 12, 12_3 or 12+1: the same before, between and after its runs */
	const char *id;    /* $SLURM_JOB_ID; the tasks of an array share one until they start */
	const char *label; /* its JobName */
	const char *user, *account, *partition, *qos, *state, *reason, *comment;
	long long uid; /* or -1 */
	enum sw_slurm_phase phase;
	enum sw_outcome outcome;
	double priority, nice;
	double submit, eligible; /* a requeue renews both */
	double accrue;           /* when its age began to count, or INFINITY if it has not */
	double start, end;       /* of a pending job: Slurm's estimate */
	double limit_s;
	int restarts;
	bool requeueable;   /* a batch job of one part that allows it, and is sure to run again */
	bool unknown_state; /* one of a later release, which is then also its `reason` */
	const char *dependency;

	/* What it has, or while it is pending what it asks for. */
	int gpus, gpus_per_node; /* the latter is 0 if any split will do */
	int gpus_per_task;       /* or 0 */
	const char *type, *tres;
	int nodes, max_nodes;   /* or 0; but in a struct sw_squeue, `nodes` is at least 1 */
	int min_nodes;          /* from its TRES */
	double cpus, memory_mb; /* from its TRES and its requests per GPU */
	double num_cpus;        /* the column CPUS of saved output, or 0 */
	bool exclusive;
	bool shares_gpus;        /* it has shards or MPS */
	const char *other_needs; /* a sentence, if it needs more, such as a licence */
	const char *features, *node_list, *required_nodes;
};

/* A zeroed queue is empty. */
struct sw_squeue {
	struct sw_slurm_job *job; /* in the order of their names */
	size_t count, room;
	double now; /* our clock, or the controller's if that is ahead */
	struct sw_index index;
	struct sw_arena arena;
};

extern const char *const sw_squeue_fields[];

/* Those fields, and any more that this release of Slurm has. */
const char *const *sw_squeue_fields_of(const struct sw_slurm_config *conf, struct sw_arena *arena);

/* Reads a row of a listing of those fields. Returns 1, 0 at the end, or -1. */
int sw_squeue_next(
    struct sw_listing *l, struct sw_slurm_job *job, struct sw_arena *arena, struct sw_error *e);

/* Replaces *queue with the jobs of a list such as 7,8_1, or all for NULL. A failure empties it. */
int sw_squeue_query(struct sw_squeue *queue, const struct sw_slurm_config *conf, const char *names,
    double timeout_s, struct sw_error *e);

/* Fills an empty queue from such a listing, which was made just before `now`. */
int sw_squeue_parse(struct sw_squeue *queue, struct sw_listing *l, double now, struct sw_error *e);

/* The job with this name, or NULL. */
const struct sw_slurm_job *sw_squeue_find(const struct sw_squeue *queue, const char *name);

/* What a state of squeue or sacct means. Returns false for one that is not known. */
bool sw_squeue_state(const char *state, enum sw_slurm_phase *phase, enum sw_outcome *outcome);

enum sw_reason_kind {
	SW_REASON_TURN, /* it only waits for resources, or for other jobs to start */
	SW_REASON_DEPENDENCY,
	SW_REASON_LIMIT, /* of a QOS, an association or an array, which may lift as jobs end */
	SW_REASON_HOLD,  /* any other that is known */
	SW_REASON_UNKNOWN,
};

enum sw_reason_kind sw_squeue_reason(const char *reason);

/* Whether Slurm would leave this pending job waiting even on an idle cluster. */
bool sw_squeue_blocked(const struct sw_slurm_job *job, double now);

/* Whether the job, which may be NULL, is pending and not blocked. */
bool sw_squeue_awaits_turn(const struct sw_squeue *queue, const struct sw_slurm_job *job);

void sw_squeue_free(struct sw_squeue *queue);

#endif
