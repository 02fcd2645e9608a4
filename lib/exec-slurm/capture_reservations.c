/* GPUs that jobs cannot have for a while: Slurm's reservations, and those that shards hold. */
#include "exec-slurm/capture.h"

#include <math.h>

#include "exec-slurm/reservation.h"

/* Only a job that asks for a reservation may use it, so for other jobs it is nobody's. */
static int
add_reservation(struct sw_capture *c, const struct sw_slurm_reservation *from, struct sw_error *e)
{
	const struct sw_nodes *nodes = &c->slurm.nodes;
	const struct sw_sinfo_node *const *node = sw_nodes_list(nodes, from->nodes, &c->arena, e);
	struct sw_captured_reservation r = {from->name, NULL, from->start, from->end};

	if (node == NULL)
		return sw_fail_in(e, "scontrol: reservation %s", r.name);
	for (; *node != NULL; node++)
		for (size_t g = 0; g < (*node)->gres_count; g++)
			r.place = sw_list_append(
			    r.place, ",", nodes->gres[(*node)->first_gres + g].name, &c->arena);
	if (r.place != NULL && from->partial)
		sw_notes_add(&c->notes, NULL, SW_NOTE,
		    "the plan ignores the reservation %s, which has only parts of nodes", r.name);
	else if (r.place != NULL && r.end > fmax(r.start, c->now))
		*SW_APPEND(c->reservation, c->reservations, &c->arena) = r;
	return 0;
}

/* Sets end[] of each node to when its last job with shards reaches its limit. */
static int
find_shard_ends(struct sw_cluster_state *slurm, double *end, struct sw_error *e)
{
	const struct sw_squeue *q = &slurm->queue;
	const struct sw_sinfo_node *const *node;

	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++) {
		if (!job->shares_gpus || job->phase == SW_SLURM_PENDING ||
		    job->phase == SW_SLURM_ENDED)
			continue;
		if ((node = sw_nodes_list(&slurm->nodes, job->node_list, &slurm->arena, e)) == NULL)
			return sw_fail_in(e, "squeue: job %s: NodeList", job->name);
		for (; *node != NULL; node++) {
			double *last = &end[*node - slurm->nodes.node];

			*last = fmax(*last, isnan(job->end) ? INFINITY : job->end);
		}
	}
	return 0;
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
			*SW_APPEND(c->reservation, c->reservations, &c->arena) = r;
	}
	return 0;
}

int
sw_capture_reservations(struct sw_capture *c, struct sw_error *e)
{
	for (const struct sw_slurm_reservation *r = c->slurm.reservation;
	     r != NULL && r->name != NULL; r++)
		if (sw_text_after(r->name, SW_RESERVATION_PREFIX) == NULL &&
		    add_reservation(c, r, e) == -1)
			return -1;
	return add_shards(c, e);
}
