/* GPUs that jobs cannot have for a while: Slurm's reservations, and those that shards hold. */
#include "exec-slurm/capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/reservation.h"
#include "table/rows.h"

static void
add(struct sw_capture *c, struct sw_captured_reservation r)
{
	c->reservation =
	    sw_rows_extend(c->reservation, c->reservations, sizeof *c->reservation, &c->arena);
	c->reservation[c->reservations++] = r;
}

/* Only a job that asks for a reservation may use it, so for other jobs it is nobody's. */
static int
add_reservation(struct sw_capture *c, const char *line, struct sw_error *e)
{
	const struct sw_nodes *nodes = &c->slurm.nodes;
	struct sw_arena *arena = &c->arena;
	struct sw_captured_reservation r = {sw_scontrol_value(line, "ReservationName", arena)};
	size_t *node, count;

	if (r.name == NULL || sw_list_has_prefix_of(SW_RESERVATION_PREFIX, r.name))
		return 0;
	if (sw_slurm_time(sw_scontrol_value(line, "StartTime", arena), &r.start, e) == -1 ||
	    sw_slurm_time(sw_scontrol_value(line, "EndTime", arena), &r.end, e) == -1)
		return sw_fail_in(e, "scontrol: reservation %s", r.name);

	int status =
	    sw_nodes_list(nodes, sw_scontrol_value(line, "Nodes", arena), &node, &count, e);

	for (size_t i = 0; i < count; i++)
		for (size_t g = 0; g < nodes->node[node[i]].gres_count; g++)
			r.place = sw_list_append(r.place, ",",
			    nodes->gres[nodes->node[node[i]].first_gres + g].name, arena);
	free(node);
	if (r.place != NULL && strstr(line, "CoreIDs=") != NULL)
		sw_notes_add(&c->notes, NULL, SW_NOTE,
		    "the plan ignores the reservation %s, which has only parts of nodes", r.name);
	else if (r.place != NULL && r.end > fmax(r.start, c->now))
		add(c, r);
	return status == -1 ? sw_fail_in(e, "scontrol: reservation %s", r.name) : 0;
}

/* Sets end[] of each node to when its last job with shards reaches its limit. */
static int
find_shard_ends(const struct sw_cluster_state *slurm, double *end, struct sw_error *e)
{
	const struct sw_squeue *q = &slurm->queue;
	int status = 0;

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count && status == 0;
	     job++) {
		size_t *node, count;

		if (!job->shares_gpus || job->phase == SW_SLURM_PENDING ||
		    job->phase == SW_SLURM_ENDED)
			continue;
		status = sw_nodes_list(&slurm->nodes, job->node_list, &node, &count, e);
		for (size_t i = 0; i < count; i++)
			end[node[i]] = fmax(end[node[i]], isnan(job->end) ? INFINITY : job->end);
		free(node);
	}
	return status;
}

/* Whole GPUs are numbered from 0, so those with shards get the last numbers. */
static int
add_shards(struct sw_capture *c, struct sw_error *e)
{
	const struct sw_nodes *nodes = &c->slurm.nodes;
	double *end = sw_arena_alloc(&c->arena, nodes->count * sizeof *end);

	if (find_shard_ends(&c->slurm, end, e) == -1)
		return -1;
	for (const struct sw_node_gres *g = nodes->gres; g < nodes->gres + nodes->gres_count; g++) {
		struct sw_captured_reservation r = {
		    sw_arena_printf(&c->arena, "shards@%s", g->name), NULL, c->now,
		    isinf(end[g->node]) ? NAN : fmax(end[g->node], c->now + 1)};

		for (int i = g->gpus - g->shared; i < g->gpus; i++)
			r.place = sw_list_append(r.place, ",",
			    sw_arena_printf(&c->arena, "%s:%d", g->name, i), &c->arena);
		if (r.place != NULL)
			add(c, r);
	}
	return 0;
}

int
sw_capture_reservations(struct sw_capture *c, struct sw_error *e)
{
	for (size_t i = 0; i < c->slurm.reservations.count; i++)
		if (add_reservation(c, c->slurm.reservations.line[i], e) == -1)
			return -1;
	return add_shards(c, e);
}
