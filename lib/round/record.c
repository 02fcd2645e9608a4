#include "round/record.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "os/files.h"
#include "os/trust.h"
#include "round/checksums.h"
#include "round/damage.h"
#include "sim/sim.h"
#include "table/keyvalue.h"

enum { STALE_ROUNDS = 3, STALE_LEAST_S = 5 };

static const char *const modes[] = {"print", "act", "paused", NULL};

#define MAX_RECORD 1000000000000000
#define KEY(name, type, member) SW_FIELD(name, type, struct sw_record, member)

static const struct sw_field fields[] = {
    {KEY("record", SW_INT64, number), 1, MAX_RECORD},
    {KEY("time", SW_TIME, time), 0, SW_MAX_SECONDS},
    {KEY("round_s", SW_SECONDS, round_s), 0, SW_MAX_SECONDS},
    {KEY("mode", SW_WORD, mode), .words = modes},
    {KEY("reactive", SW_BOOL, reactive)},
    {KEY("clock", SW_WORD, clock), .words = sw_sim_clock_words},
    {KEY("finished", SW_INT, finished), 0, SW_MAX_INT},
    {KEY("archive_offset", SW_INT64, archive_offset), 0, 1e15},
    {KEY("archive_size", SW_INT64, archive_size), 0, 1e15},
    {KEY("archive_inode", SW_INT64, archive_inode), 0, 1e19},
    {KEY("history_bytes", SW_INT64, history_bytes), 0, 1e18},
    {0},
};

/* Relative to the state folder. Leading zeros make the names sort by age. */
static const char *
name_of(struct sw_state *state, int64_t number)
{
	return sw_arena_printf(&state->arena, "history/%010" PRId64, number);
}

const char *
sw_record_path(const struct sw_record *record, struct sw_state *state, const char *name)
{
	return sw_files_path(&state->arena, record->folder, name);
}

const char *
sw_record_folder(struct sw_state *state, int64_t number)
{
	return sw_state_path(state, name_of(state, number));
}

int
sw_record_open(struct sw_record *record, const char *folder, struct sw_error *e)
{
	struct sw_arena arena = {0};

	*record = (struct sw_record){
	    .folder = folder, .time = NAN, .archive_size = -1, .archive_inode = -1};

	int status = sw_keyvalue_read(
	    fields, sw_files_path(&arena, folder, "round.tsv"), SW_STRICT, record, NULL, e);

	sw_arena_free(&arena);
	return status;
}

int
sw_record_read(struct sw_record *record, struct sw_state *state, int64_t number, struct sw_error *e)
{
	int status = sw_record_open(record, sw_record_folder(state, number), e);

	record->number = number;
	return status;
}

/* The number of the record with this folder name, or 0 if it is not such a name. */
static int64_t
number_of(const char *name)
{
	int64_t number = strtoll(name, NULL, 10);

	return strspn(name, "0123456789") == strlen(name) && strlen(name) >= 10 &&
		number <= MAX_RECORD
	    ? number
	    : 0;
}

/* The record that the link `latest` points at, or 0 if there is no such link or record. */
static int64_t
linked_number(struct sw_state *state)
{
	char link[64] = "";
	bool linked = readlink(sw_state_path(state, "latest"), link, sizeof link - 1) > 0;
	int64_t number = linked ? number_of(link + strcspn(link, "0123456789")) : 0;

	return strcmp(link, name_of(state, number)) == 0 &&
		sw_files_exist(sw_state_path(state, link))
	    ? number
	    : 0;
}

/* The link `latest` saves listing the history. It lags if a round died just after its commit. */
static int64_t
newest_number(struct sw_state *state, struct sw_error *e)
{
	struct sw_dir_entries all = {0};
	int64_t number = linked_number(state);

	if (number == 0 &&
	    sw_files_list(&all, sw_state_path(state, "history"), &state->arena, e) == -1)
		return errno == ENOENT ? 0 : -1;
	for (size_t i = 0; i < all.count; i++)
		if (number_of(all.name[i]) > number)
			number = number_of(all.name[i]);
	while (sw_files_exist(sw_record_folder(state, number + 1)))
		number++;
	return number;
}

int
sw_record_latest(struct sw_record *record, struct sw_state *state, struct sw_error *e)
{
	int64_t number = newest_number(state, e);

	*record = (struct sw_record){0};
	return number <= 0 ? (int)number : sw_record_read(record, state, number, e);
}

int
sw_record_check(const struct sw_record *record, struct sw_state *state, struct sw_error *e)
{
	struct sw_dir_entries damaged = sw_checksums_damaged(record->folder, NULL, &state->arena);

	if (damaged.count == 0)
		return 0;
	return sw_fail(e, "%s: it is damaged or missing; the next round will go on without it",
	    sw_record_path(record, state, damaged.name[0]));
}

bool
sw_record_holds(struct sw_state *state, const char *folder, const char *names)
{
	struct sw_error ignored;

	for (const char *rest = names, *name; (name = sw_list_take(&rest, ",", &state->arena));)
		if (!sw_files_exist(sw_files_path(&state->arena, folder, name)))
			return false;
	if (state->admin &&
	    (sw_trust_check(folder, SW_TRUST_GROUP, &ignored) == -1 ||
		sw_trust_contents(folder, true, &ignored) == -1))
		return false;
	return sw_checksums_damaged(folder, names, &state->arena).count == 0;
}

const char *
sw_record_holding(struct sw_state *state, const char *names)
{
	struct sw_error ignored;

	for (int64_t number = newest_number(state, &ignored); number > 0; number--) {
		const char *folder = sw_record_folder(state, number);

		if (!sw_files_exist(folder))
			break;
		if (sw_record_holds(state, folder, names))
			return folder;
	}
	return NULL;
}

bool
sw_record_stale(const struct sw_record *record, double now)
{
	return fabs(now - record->time) > fmax(STALE_ROUNDS * record->round_s, STALE_LEAST_S);
}

static int
link_latest(struct sw_state *state, int64_t number, struct sw_error *e)
{
	const char *link_tmp = sw_state_path(state, "latest.tmp"),
		   *latest = sw_state_path(state, "latest");

	if (linked_number(state) == number)
		return 0;
	unlink(link_tmp);
	if (symlink(name_of(state, number), link_tmp) == -1)
		return sw_files_fail(link_tmp, e);
	return sw_files_move(link_tmp, latest, e);
}

/* The executor reads the latest record too, and does without a missing file. Returns how many. */
static int
set_damaged_aside(const char *folder, struct sw_state *state, struct sw_error *e)
{
	struct sw_dir_entries all = sw_checksums_damaged(folder, NULL, &state->arena);

	for (size_t i = 0; i < all.count; i++) {
		const char *path = sw_files_path(&state->arena, folder, all.name[i]);
		struct sw_content content;

		sw_content_load(&content, path, SIZE_MAX, &state->arena, e);
		sw_damage_report(state, path, content, "was %s; rounds go on from what is left",
		    sw_content_fault(content));
		if (sw_files_remove(path, e) == -1)
			return -1;
	}
	return (int)all.count;
}

/* It fails only if the history cannot be listed or changed. */
static int
open_latest(struct sw_record *latest, struct sw_state *state, struct sw_error *e)
{
	const char *link = sw_state_path(state, "latest"),
		   *history = sw_state_path(state, "history");
	bool damaged = sw_files_exist(link) && access(link, F_OK) == -1;
	int64_t number = newest_number(state, e);

	*latest = (struct sw_record){.archive_size = -1, .archive_inode = -1};
	if (number == -1 || (!sw_files_exist(history) && sw_files_folder(history, 0755, e) == -1))
		return -1;
	if (damaged)
		sw_damage_report(state, link, (struct sw_content){0},
		    "led to a record that was missing; rounds go on from what is left");
	if (number > 0) {
		int lost = set_damaged_aside(sw_record_folder(state, number), state, e);

		if (lost == -1)
			return -1;
		damaged |= sw_record_read(latest, state, number, e) == -1 || lost > 0;
	}
	latest->damaged = damaged;
	return number > 0 ? link_latest(state, number, e) : 0;
}

/* Removes the oldest records, and so reads only one that stays. */
static int
prune(struct sw_state *state, const struct sw_record *latest, struct sw_error *e)
{
	const char *history = sw_state_path(state, "history"),
		   *trash = sw_state_path(state, "trash");
	struct sw_dir_entries all;
	struct sw_record old;

	if (sw_files_remove(trash, e) == -1 || sw_files_list(&all, history, &state->arena, e) == -1)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		int64_t number = number_of(all.name[i]);
		const char *folder = sw_files_path(&state->arena, history, all.name[i]);

		if (number == 0 || sw_files_exist(sw_files_path(&state->arena, folder, "keep")))
			continue;

		bool among_newest = number + state->config.records > latest->number + 1;

		/* Damage may have broken the count of bytes. Then the next record decides. */
		if (among_newest &&
		    (sw_record_read(&old, state, number, e) == -1 ||
			old.history_bytes > latest->history_bytes))
			continue;
		if (among_newest &&
		    (double)(latest->history_bytes - old.history_bytes) <=
			state->config.history_mb * 1e6)
			break;
		/* The rename keeps a record from being seen half removed. */
		if (sw_files_move(folder, trash, e) == -1 || sw_files_remove(trash, e) == -1)
			return -1;
	}
	return 0;
}

/* Pruning comes first, so that a lower limit can free a disk that the history has filled. */
int
sw_record_begin(
    struct sw_record *record, struct sw_record *latest, struct sw_state *state, struct sw_error *e)
{
	if (open_latest(latest, state, e) == -1)
		return -1;
	*record = (struct sw_record){
	    .folder = sw_state_path(state, "work"), .number = latest->number + 1};
	if (sw_files_remove(record->folder, e) == -1 || prune(state, latest, e) == -1)
		return -1;
	return sw_files_folder(record->folder, 0755, e);
}

static bool
same_content(const char *a, const char *b)
{
	struct stat x, y;

	return lstat(a, &x) == 0 && lstat(b, &y) == 0 && x.st_size == y.st_size &&
	    x.st_ino != y.st_ino && sw_files_same(a, b);
}

/*
 * Saves disk space by hard-linking each unchanged table to the last one, and returns the bytes of
 * the other tables. Failures are ignored.
 */
static int64_t
link_unchanged(
    const struct sw_record *record, const struct sw_record *latest, struct sw_state *state)
{
	const char *spare = sw_record_path(record, state, "link.tmp");
	struct sw_dir_entries all;
	struct sw_error ignored;
	struct stat status;
	int64_t bytes = 0;

	sw_files_list(&all, record->folder, &state->arena, &ignored);
	for (size_t i = 0; i < all.count; i++) {
		const char *new = sw_record_path(record, state, all.name[i]);
		const char *old = latest->folder ? sw_record_path(latest, state, all.name[i]) : "";

		if (same_content(old, new) && link(old, spare) == 0 && rename(spare, new) == -1)
			unlink(spare);
		if (lstat(new, &status) == 0 && status.st_nlink == 1)
			bytes += status.st_size;
	}
	return bytes;
}

int
sw_record_commit(struct sw_record *record, const struct sw_record *latest, struct sw_state *state,
    struct sw_error *e)
{
	const char *folder = sw_record_folder(state, record->number);
	const char *summary = sw_record_path(record, state, "round.tsv");

	record->history_bytes = latest->history_bytes + link_unchanged(record, latest, state);
	if (sw_keyvalue_write(fields, summary, record, e) == -1 ||
	    sw_checksums_write(record->folder, &state->arena, e) == -1 ||
	    sw_files_move(record->folder, folder, e) == -1)
		return -1;
	record->folder = folder;
	return link_latest(state, record->number, e);
}

int
sw_record_keep(struct sw_state *state, int64_t first, int64_t last, struct sw_error *e)
{
	for (int64_t number = first; number <= last; number++) {
		const char *folder = sw_record_folder(state, number);
		const char *flag = sw_files_path(&state->arena, folder, "keep");

		if (sw_files_exist(folder) && !sw_files_exist(flag) &&
		    sw_files_create(flag, 0644, "", 0, e) == -1)
			return -1;
	}
	return 0;
}
