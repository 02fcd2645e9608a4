#include "round/backup.h"

#include <string.h>
#include <unistd.h>

#include "model/cluster.h"
#include "os/files.h"
#include "round/damage.h"
#include "table/rows.h"
#include "table/writer.h"

#define ANY SIZE_MAX

/* The admin may delete a table's last lines on purpose, but defaults could then harm jobs. */
static const struct {
	const char *name;
	size_t spare_lines; /* how many it may lose; with ANY it may also be removed */
} admin_tables[] = {{"config.tsv", 1}, {"executor.tsv", 1}, {"cluster.tsv", 0},
    {"settings.tsv", ANY}, {"accounts.tsv", ANY}, {"reservations.tsv", ANY}};

struct table_and_copy {
	const char *path, *copy_path;
	struct sw_content file, copy;
};

static const char *
copy_path(struct sw_state *state, const char *name)
{
	const char *slash = strrchr(name, '/');

	return sw_arena_printf(
	    &state->arena, "%s/backup/%s", state->dir, slash != NULL ? slash + 1 : name);
}

static int
load(struct table_and_copy *t, struct sw_state *state, const char *name, struct sw_error *e)
{
	struct sw_error ignored;

	*t = (struct table_and_copy){sw_state_path(state, name), copy_path(state, name)};
	sw_content_load(&t->copy, t->copy_path, SIZE_MAX, &state->arena, &ignored);
	return sw_content_load(&t->file, t->path, SIZE_MAX, &state->arena, e);
}

static bool
is_copied(const struct table_and_copy *t)
{
	return t->file.data != NULL && t->copy.data != NULL && t->file.size == t->copy.size &&
	    memcmp(t->file.data, t->copy.data, t->file.size) == 0;
}

/* If this fails, the table has no copy until the next time. */
static void
save(const struct table_and_copy *t, struct sw_state *state)
{
	struct sw_error ignored;
	struct stat status;

	if (is_copied(t))
		return;
	unlink(t->copy_path);
	if (t->file.data != NULL && stat(t->path, &status) == 0 &&
	    sw_files_folder(sw_state_path(state, "backup"), 0755, &ignored) == 0)
		sw_files_create(
		    t->copy_path, status.st_mode & 0644, t->file.data, t->file.size, &ignored);
}

/* Whether more than line ends has gone from the end of the table. */
static bool
has_lost_text(const struct table_and_copy *t)
{
	return sw_content_is_cut(t->file, t->copy) &&
	    strspn(t->copy.data + t->file.size, "\r\n") < t->copy.size - t->file.size;
}

static bool
is_unusable(const struct table_and_copy *t, size_t spare_lines)
{
	size_t lost = 0;

	if (!has_lost_text(t))
		return false;
	if (t->file.data == NULL)
		return spare_lines != ANY;
	if (t->file.size == 0 ||
	    (t->file.data[t->file.size - 1] != '\n' && !strchr("\r\n", t->copy.data[t->file.size])))
		return true;
	for (size_t i = t->file.size; i < t->copy.size; i++)
		lost += t->copy.data[i] == '\n';
	return lost > spare_lines;
}

/* How to keep an unusable table as it is, if rounds would then accept it; or "". */
static const char *
remedy_if_meant(const struct table_and_copy *t, size_t spare_lines)
{
	struct sw_cluster cluster = {0};
	struct sw_error ignored;

	if (t->file.size == 0)
		return spare_lines == ANY ? ", or remove the table if you meant this" : "";

	/* With fewer keys, the other two required tables have their defaults. */
	bool accepted = t->file.data[t->file.size - 1] == '\n' &&
	    (spare_lines == 0
		    ? sw_cluster_read(&cluster, t->path, &ignored) == 0 && cluster.nodes == 1
		    : strstr(t->file.data, "key\tvalue") != NULL);

	sw_cluster_free(&cluster);
	return accepted ? ", or remove that copy if you meant this" : "";
}

int
sw_backup_check(struct sw_state *state, struct sw_error *e)
{
	struct table_and_copy t;

	for (size_t i = 0; i < SW_COUNT(admin_tables); i++)
		if (load(&t, state, admin_tables[i].name, e) == 0 &&
		    is_unusable(&t, admin_tables[i].spare_lines))
			return sw_fail(e, "%s: it is %s; restore it by copying %s%s", t.path,
			    t.file.size > 0 ? "cut short" : sw_content_fault(t.file), t.copy_path,
			    remedy_if_meant(&t, admin_tables[i].spare_lines));
	return 0;
}

void
sw_backup_update(struct sw_state *state)
{
	struct table_and_copy t;
	struct sw_error ignored;

	for (size_t i = 0; i < SW_COUNT(admin_tables); i++) {
		if (load(&t, state, admin_tables[i].name, &ignored) == -1 ||
		    is_unusable(&t, admin_tables[i].spare_lines))
			continue;
		if (has_lost_text(&t))
			sw_damage_report(state, t.path, t.copy,
			    "has %s; unless you meant this, copy the earlier version back",
			    t.file.data == NULL ? "been removed" : "lost its last rows");
		save(&t, state);
	}
}

void
sw_backup_forget(struct sw_state *state, const char *name)
{
	unlink(copy_path(state, name));
}

/* Any other table of ours can be begun afresh, and the admin may remove it. */
static bool
needs_copy(const char *name)
{
	return strcmp(name, "levels.tsv") == 0 || strcmp(name, "exec/changes.tsv") == 0;
}

static void *
read_rows(const struct sw_table *table, const char *path, struct sw_content content, size_t *count,
    struct sw_state *state, struct sw_error *e)
{
	if (content.data == NULL || content.size == 0 || content.data[content.size - 1] != '\n')
		return NULL;
	return sw_rows_read(table, path, count, &state->arena, e);
}

void *
sw_backup_read(struct sw_state *state, const char *name, const struct sw_table *table,
    size_t *count, struct sw_error *e)
{
	struct table_and_copy t;
	void *rows = NULL;

	*count = 0;
	if (load(&t, state, name, e) == -1)
		return NULL;
	if (t.file.data == NULL && t.copy.data == NULL)
		return sw_rows_read(table, NULL, count, &state->arena, e);
	if (!sw_content_is_cut(t.file, t.copy) &&
	    (rows = read_rows(table, t.path, t.file, count, state, e)) != NULL) {
		if (needs_copy(name))
			save(&t, state);
		return rows;
	}
	rows = read_rows(table, t.copy_path, t.copy, count, state, e);
	sw_damage_report(state, t.path, t.file, "was %s, and is %s", sw_content_fault(t.file),
	    rows != NULL ? "restored from its copy" : "begun afresh");
	if (rows != NULL && sw_content_store(t.copy, t.path, e) == -1) {
		*count = 0;
		return NULL;
	}
	if (rows != NULL)
		return rows;
	unlink(t.copy_path);
	return sw_files_remove(t.path, e) == 0 ? sw_rows_read(table, NULL, count, &state->arena, e)
					       : NULL;
}

int
sw_backup_write(struct sw_state *state, const char *name, const struct sw_table *table,
    const void *rows, size_t count, struct sw_error *e)
{
	struct table_and_copy t;

	sw_backup_forget(state, name);
	if (sw_table_write(
		table->fields, sw_state_path(state, name), rows, count, table->size, e) == -1)
		return -1;
	if (load(&t, state, name, e) == 0)
		save(&t, state);
	return 0;
}
