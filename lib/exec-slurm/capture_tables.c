/* The writing half of capture.h. */
#include "exec-slurm/capture.h"

#include <math.h>

#include "exec-slurm/constraints.h"
#include "model/columns.h"
#include "model/leases.h"

static const char *const planned[] = {"job", "submit", "gpus", "user", "account", "limit_s",
    "preemptible", "held", "held_s", "finish", "outcome", "run_s", "epochs", "mode", "batch",
    "profile", "max_regimes", "declared", "model", "restart_s", "name", "priority_class", "cpus",
    "mem_gib", "pod_gpus", "after", "may_fail", "quotas", "features", "min_nodes", "max_nodes",
    "exclusive"};

static const struct sw_field added[] = {
    {SW_FIELD("types", SW_NAME, struct sw_captured_job, types)},
    {SW_FIELD("partition", SW_NAME, struct sw_captured_job, partition)},
    {SW_FIELD("qos", SW_NAME, struct sw_captured_job, qos)},
    {SW_FIELD("start", SW_TIME, struct sw_captured_job, start)},
    {SW_FIELD("expected_start", SW_TIME, struct sw_captured_job, expected_start)},
    {SW_FIELD("slurm_id", SW_NAME, struct sw_captured_job, id)},
    {SW_FIELD("slurm_reason", SW_TEXT, struct sw_captured_job, reason)},
    {SW_FIELD("unmodelled", SW_TEXT, struct sw_captured_job, unmodelled)},
    {SW_FIELD("backfill_start", SW_TIME, struct sw_captured_job, backfill_start)},
    {SW_FIELD("slurm_start", SW_TIME, struct sw_captured_job, slurm_start)},
    {0},
};

static void
put_jobs(struct sw_writer *w, const struct sw_capture *c)
{
	const struct sw_field *field[SW_COUNT(planned)];

	for (size_t f = 0; f < SW_COUNT(planned); f++) {
		field[f] = sw_column_find(SW_INPUT, planned[f]);
		sw_put_text(w, planned[f]);
	}
	sw_put_names(w, added);
	sw_put_end(w);
	for (const struct sw_captured_job *row = c->row; row < c->row + c->count; row++) {
		for (size_t f = 0; f < SW_COUNT(planned); f++)
			sw_put_field(w, field[f], &row->job);
		sw_put_record(w, added, row);
		sw_put_end(w);
	}
}

static void
put_leases(struct sw_writer *w, const struct sw_capture *c)
{
	sw_put_names(w, sw_lease_fields);
	sw_put_end(w);
	for (const struct sw_captured_job *row = c->row; row < c->row + c->count; row++)
		if (row->job.lease->state != SW_NO_LEASE) {
			sw_put_record(w, sw_lease_fields, row->job.lease);
			sw_put_end(w);
		}
}

static void
put_epochs(struct sw_writer *w, const struct sw_capture *c)
{
	sw_put_names(w, sw_epoch_fields);
	sw_put_end(w);
	for (const struct sw_captured_job *row = c->row; row < c->row + c->count; row++)
		sw_events_put(w, row->job.name, &row->events);
}

static void
put_reservations(struct sw_writer *w, const struct sw_capture *c)
{
	sw_writef(w, "reservation\tplace\tstart\tend\n");
	for (size_t i = 0; i < c->reservations; i++) {
		SW_PUT_TEXTS(w, c->reservation[i].name, c->reservation[i].place);
		SW_PUT_NUMBERS(w, c->reservation[i].start, c->reservation[i].end);
		sw_put_end(w);
	}
}

/* Each row of a node with several types of GPU has all of its CPUs and memory. */
static void
put_cluster(struct sw_writer *w, const struct sw_capture *c)
{
	static const char *const states[] = {
	    [SW_UP] = "up", [SW_DRAIN] = "drain", [SW_DOWN] = "down"};
	const struct sw_nodes *nodes = &c->slurm.nodes;
	bool memory = sw_cluster_counts_memory(&c->slurm.conf);
	struct sw_arena arena = {0};

	sw_writef(w, "node\tgpus\ttype\tstate\tpartitions\tcpus\tmem_gib\tfeatures\n");
	for (const struct sw_node_gres *g = nodes->gres; g < nodes->gres + nodes->gres_count; g++) {
		const struct sw_sinfo_node *node = &nodes->node[g->node];
		const char *partitions = sw_constraints_partitions(node->partitions, ",", &arena);

		sw_put_text(w, g->name);
		sw_put_number(w, g->gpus);
		SW_PUT_TEXTS(w, g->pool, states[node->state], node->partitions);
		sw_put_number(w, node->cpus > 0 ? node->cpus : NAN);
		sw_put_number(w, memory && node->memory_mb > 0 ? node->memory_mb / 1024 : NAN);
		sw_put_text(w,
		    partitions == NULL ? node->features
				       : sw_list_append(node->features, ",", partitions, &arena));
		sw_put_end(w);
	}
	sw_arena_free(&arena);
}

int
sw_capture_write(const struct sw_capture *c, const char *folder, struct sw_error *e)
{
	static const struct {
		const char *name;
		void (*put)(struct sw_writer *, const struct sw_capture *);
	} table[] = {{"cluster", put_cluster}, {"leases", put_leases}, {"epochs", put_epochs},
	    {"reservations", put_reservations}, {"jobs", put_jobs}};
	struct sw_arena arena = {0};
	int status = sw_notes_write(&c->notes, sw_arena_printf(&arena, "%s/notes.tsv", folder), e);

	if (status == 0 && c->slurm.shares.count > 0)
		status = sw_tree_write(
		    &c->slurm.shares, sw_arena_printf(&arena, "%s/accounts.tsv", folder), e);
	for (size_t i = 0; i < SW_COUNT(table) && status == 0; i++) {
		struct sw_writer w =
		    sw_writer_to(sw_arena_printf(&arena, "%s/%s.tsv", folder, table[i].name));

		table[i].put(&w, c);
		status = sw_writer_close(&w, e);
	}
	sw_arena_free(&arena);
	return status;
}
