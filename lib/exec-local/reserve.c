#include "exec-local/reserve.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/list.h"
#include "base/number.h"
#include "os/clock.h"
#include "plan/snapshot.h"
#include "round/backup.h"

/* Sets *path to the table, which need not exist yet, and reads it into the host's cluster. */
static int
read_table(struct sw_host *host, const char **path, struct sw_error *e)
{
	struct sw_error passed_over = {""};

	if (sw_snapshot_find(path, host->state.dir, "reservations", &host->state.arena, e) == -1 ||
	    sw_reservations_read(&host->cluster, *path, &passed_over, e) == -1)
		return -1;
	if (*path == NULL)
		*path = sw_state_path(&host->state, "reservations.tsv");
	return 0;
}

/* Writes the table, and wakes a watching round. */
static int
write_table(struct sw_host *host, const char *path, struct sw_error *e)
{
	sw_backup_forget(&host->state, "reservations.tsv");
	if (sw_reservations_write(&host->cluster, path, e) == -1)
		return -1;
	utimensat(AT_FDCWD, sw_state_path(&host->state, SW_HOST_WAKEUP), NULL, 0);
	return 0;
}

static struct sw_reservation *
find_row(struct sw_cluster *cluster, const char *name)
{
	for (size_t i = 0; i < cluster->reservations; i++)
		if (strcmp(cluster->reservation[i].name, name) == 0)
			return &cluster->reservation[i];
	return NULL;
}

/* A list such as "1,2" has the machine's numbers, which go on from one node to the next. */
static const char *
name_gpus(const struct sw_cluster *cluster, const char *list, struct sw_arena *arena)
{
	const char *text = "";
	double gpu;

	for (const char *p = list;
	     (p = sw_number_scan(p, &gpu)) != NULL && gpu >= 0 && gpu < cluster->gpus; p++) {
		const struct sw_node *node = &cluster->node[cluster->node_of[(int)gpu]];

		text = sw_arena_printf(arena, "%s,%s:%g", text, node->name, gpu - node->first);
		if (*p != ',')
			return *p == '\0' ? text + 1 : list;
	}
	return list;
}

/* Brings "1,2" and "node:1,2" into the plain form, and fails unless the machine has those GPUs. */
static int
check_place(struct sw_host *host, struct sw_reservation *row, struct sw_error *e)
{
	const struct sw_node *node = host->cluster.node, *last = &node[host->cluster.nodes - 1];
	struct sw_arena *arena = &host->state.arena;
	struct sw_normalized plain = {0};

	if (row->place == NULL) {
		for (; node <= last; node++)
			row->place = sw_list_append(row->place, ",", node->name, arena);
		return 0;
	}
	if (sw_index_find(&host->cluster.index, row->place) != SW_NONE)
		return 0;
	sw_field_normalize(&plain, sw_field_find(sw_reservation_fields, "place"),
	    name_gpus(&host->cluster, row->place, arena));

	struct sw_gpus place = {.text = sw_arena_text(arena, plain.text)};
	bool exists = sw_gpus_check(&place, e) == 0 && place.count > 0;

	free(plain.text);
	if (exists)
		sw_gpus_resolve(&place, &host->cluster, arena);
	for (int i = 0; exists && i < place.count; i++)
		exists = place.gpu[i] != -1;
	if (!exists)
		return sw_fail(e, "place: '%.80s' is not a list of GPUs from %s:0 to %s:%d",
		    row->place, node->name, last->name, last->gpus - 1);
	row->place = place.text;
	return 0;
}

int
sw_reserve_add(struct sw_host *host, struct sw_reservation row, struct sw_error *e)
{
	struct sw_cluster *cluster = &host->cluster;
	struct sw_arena *arena = &host->state.arena;
	double now = sw_wallclock_now();
	const char *path;

	if (row.name[0] == '\0')
		return sw_fail(e, "the reservation needs a name");
	if (sw_field_parse(sw_reservation_fields, row.name, &row, NULL, e) == -1 ||
	    check_place(host, &row, e) == -1 || read_table(host, &path, e) == -1)
		return -1;
	for (const char *users = row.users, *user; (user = sw_list_take(&users, ",", arena));)
		if (getpwnam(user) == NULL)
			return sw_fail(e, "users: there is no user '%.80s'", user);
	if (row.end <= now || row.end <= row.start)
		return sw_fail(e, "%.80s: it must end after its start, and after now", row.name);

	struct sw_reservation *old = find_row(cluster, row.name);
	size_t room = cluster->reservations;

	if (old != NULL && !(old->end <= now))
		return sw_fail(e, "%.80s: the name is taken; unreserve it first", row.name);
	if (old == NULL)
		old = SW_PUSH(cluster->reservation, cluster->reservations, room);
	*old = row;
	return write_table(host, path, e);
}

int
sw_reserve_remove(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_cluster *cluster = &host->cluster;
	const char *path;

	if (read_table(host, &path, e) == -1)
		return -1;

	struct sw_reservation *row = find_row(cluster, name);

	if (row == NULL)
		return sw_fail(e, "%.80s: no such reservation", name);
	*row = cluster->reservation[--cluster->reservations];
	return write_table(host, path, e);
}
