#include "os/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "os/files.h"

enum { MOST_LINKS = 40 };

/* In a user namespace, the real root is known only as the owner of /. */
static bool
is_trusted_user(uid_t uid)
{
	struct stat top;

	return uid == 0 || uid == geteuid() || (stat("/", &top) == 0 && uid == top.st_uid);
}

/* With an access control list, the group's bits stand for the users whom it names too. */
static bool
is_open_to_others(const char *path, const struct stat *file, enum sw_trust writers)
{
	if (file->st_mode & S_IWOTH)
		return true;
	return (file->st_mode & S_IWGRP) &&
	    (writers == SW_TRUST_OWNER || file->st_gid != getegid() ||
		getxattr(path, "system.posix_acl_access", NULL, 0) > 0);
}

static int
check_owner(const char *path, const struct stat *file, struct sw_error *e)
{
	if (is_trusted_user(file->st_uid))
		return 0;
	return sw_fail(e,
	    "%s: user %lu owns it, and could change what is run; do without it, or inspect it and "
	    "use chown -h %lu",
	    path, (unsigned long)file->st_uid, (unsigned long)geteuid());
}

static int
check_file(const char *path, const struct stat *file, enum sw_trust writers, struct sw_error *e)
{
	bool may_be_sticky = writers == SW_TRUST_STICKY && S_ISDIR(file->st_mode);

	if (writers == SW_TRUST_ANYONE)
		return 0;
	if (check_owner(path, file, e) == -1)
		return -1;
	if ((may_be_sticky && (file->st_mode & S_ISVTX)) || !is_open_to_others(path, file, writers))
		return 0;
	return sw_fail(e, "%s" SW_TRUST_OPEN "go-w%s", path, may_be_sticky ? ", or chmod +t" : "");
}

/* A path that is being resolved. */
struct path_walk {
	const char *here; /* the part that is resolved, with no link in it */
	struct stat file; /* of that part */
	const char *rest;
	struct sw_arena arena;
};

static int
start_at_top(struct path_walk *w, struct sw_error *e)
{
	return lstat(w->here = "/", &w->file) == -1 ? sw_files_fail(w->here, e) : 0;
}

/* Takes the next name from the rest, and returns its whole path. */
static const char *
take_name(struct path_walk *w)
{
	int length = (int)strcspn(w->rest, "/");
	const char *name = sw_arena_printf(&w->arena, "%.*s", length, w->rest);

	w->rest += length;
	if (strcmp(name, ".") == 0)
		return w->here;
	if (strcmp(name, "..") == 0)
		return dirname(sw_arena_text(&w->arena, w->here));
	return sw_files_path(&w->arena, w->here[1] != '\0' ? w->here : "", name);
}

static int
follow_link(struct path_walk *w, const char *link, struct sw_error *e)
{
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof target - 1) == -1)
		return sw_files_fail(link, e);
	w->rest = sw_files_path(&w->arena, target, w->rest);
	return target[0] == '/' ? start_at_top(w, e) : 0;
}

/*
 * Resolves the path as the kernel would. Nobody else can replace a name in a folder that has
 * passed, unless the folder is shared and the file is theirs, so each lstat stays true.
 */
static int
walk(struct path_walk *w, const char *path, enum sw_trust writers, struct sw_error *e)
{
	for (int links = 0; links <= MOST_LINKS;) {
		if (*(w->rest += strspn(w->rest, "/")) == '\0' || !S_ISDIR(w->file.st_mode))
			return check_file(w->here, &w->file, writers, e);
		if (check_file(w->here, &w->file, SW_TRUST_STICKY, e) == -1)
			return -1;

		bool shared = is_open_to_others(w->here, &w->file, SW_TRUST_GROUP);
		const char *next = take_name(w);
		struct stat file;

		if (lstat(next, &file) == -1)
			return errno == ENOENT && !shared ? 0 : sw_files_fail(path, e);
		if (shared && check_owner(next, &file, e) == -1)
			return -1;
		if (S_ISLNK(file.st_mode)) {
			links++;
			if (follow_link(w, next, e) == -1)
				return -1;
		} else {
			w->here = next;
			w->file = file;
		}
	}
	errno = ELOOP;
	return sw_files_fail(path, e);
}

int
sw_trust_check(const char *path, enum sw_trust writers, struct sw_error *e)
{
	struct path_walk w = {.rest = path};
	char current[PATH_MAX];
	struct stat file;

	if (geteuid() != 0 && stat(path, &file) == 0)
		return check_file(path, &file, writers, e);
	if (geteuid() != 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : sw_files_fail(path, e);
	if (path[0] != '/' && getcwd(current, sizeof current) == NULL)
		return sw_files_fail("the current folder", e);
	if (path[0] != '/')
		w.rest = sw_files_path(&w.arena, current, path);

	int status = start_at_top(&w, e) == -1 ? -1 : walk(&w, path, writers, e);

	sw_arena_free(&w.arena);
	return status;
}

int
sw_trust_open(const char *path, struct sw_error *e)
{
	struct stat file;

	if (sw_trust_check(path, SW_TRUST_ANYONE, e) == -1)
		return -1;

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd == -1 || fstat(fd, &file) == -1)
		sw_files_fail(path, e);
	else if (!S_ISREG(file.st_mode))
		sw_error_set(e, "%s: it is not a regular file", path);
	else if (check_file(path, &file, SW_TRUST_OWNER, e) == 0)
		return fd;
	if (fd != -1)
		close(fd);
	return -1;
}

int
sw_trust_entry(const char *path, const struct stat *file, struct sw_error *e)
{
	return S_ISLNK(file->st_mode) ? sw_files_fail_link(path, e)
				      : check_file(path, file, SW_TRUST_GROUP, e);
}

/* Supervisors replace their files meanwhile, so one that has gone is no fault. */
int
sw_trust_contents(/* NOLINT(misc-no-recursion) */
    const char *folder, bool deep, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct sw_dir_entries all;
	struct stat file;
	int status = sw_files_list(&all, folder, &arena, e);

	if (status == -1 && (errno == ENOENT || errno == ENOTDIR))
		status = 0;
	for (size_t i = 0; status == 0 && i < all.count; i++) {
		const char *path = sw_files_path(&arena, folder, all.name[i]);

		if (lstat(path, &file) == -1)
			status = errno == ENOENT ? 0 : sw_files_fail(path, e);
		else if ((status = sw_trust_entry(path, &file, e)) == 0 && deep &&
		    S_ISDIR(file.st_mode))
			status = sw_trust_contents(path, true, e);
	}
	sw_arena_free(&arena);
	return status;
}
