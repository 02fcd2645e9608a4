/* Files and folders, as the round and its executors use them. */
#ifndef SW_OS_FILES_H
#define SW_OS_FILES_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/memory.h"

/* Fails with the path and the cause that errno gives. */
int sw_files_fail(const char *path, struct sw_error *e);

/* Fails because the path is a link. */
int sw_files_fail_link(const char *path, struct sw_error *e);

/*
 * From now on this process writes to no file whose name is a link. Like the umask, it is set once
 * by a tool that works in a state folder, and so holds for every function that writes there.
 */
void sw_files_forbid_links(void);
bool sw_files_links_forbidden(void);

/* As open, for writing, with that rule and O_CLOEXEC. A failure sets errno too. */
int sw_files_open_output(const char *path, int flags, mode_t mode, struct sw_error *e);

/* Closes a descriptor, which may be -1. Unless the work on it was `done`, fails with errno's cause.
 */
int sw_files_close(int fd, bool done, const char *path, struct sw_error *e);

const char *sw_files_path(struct sw_arena *arena, const char *folder, const char *name);

/* True also for a dangling link. */
bool sw_files_exist(const char *path);

/* The path if the file exists, and otherwise NULL. */
const char *sw_files_optional(const char *path);

/* Makes a folder unless it is there, and gives it exactly this mode. */
int sw_files_folder(const char *path, mode_t mode, struct sw_error *e);

struct sw_dir_entries {
	const char **name; /* in sw_name_order, and in the arena like the array */
	size_t count;
};

int sw_files_list(
    struct sw_dir_entries *list, const char *folder, struct sw_arena *arena, struct sw_error *e);

/* Removes a file or a whole folder, following no link. It need not exist. */
int sw_files_remove(const char *path, struct sw_error *e);

/* Renames, and syncs the new name's folder so that the change outlasts a power cut. */
int sw_files_move(const char *from, const char *to, struct sw_error *e);

/*
 * Opens a regular file that somebody else controls, for reading, and fills *status. It neither
 * follows a link nor waits for a pipe. Returns the descriptor, or -1 with errno set too.
 */
int sw_files_open_foreign(const char *path, struct stat *status, struct sw_error *e);

/* Reads up to `most` bytes from an offset. Returns them with a NUL added, to be freed; or NULL. */
char *sw_files_read(int fd, off_t offset, size_t most, size_t *size);

/* The same from the start of a named file. */
char *sw_files_load(const char *path, size_t most, size_t *size);

/* Whether both files can be read, and hold the same bytes. */
bool sw_files_same(const char *a, const char *b);

/* The first line of a small file, in the arena, or NULL if it cannot be read. */
const char *sw_files_line(const char *path, struct sw_arena *arena);

/* Writes all of the data, or returns -1 with errno set. */
int sw_files_write(int fd, const void *data, size_t size);

/* The same for a file that is opened with these further flags, and mode 600. It is not synced. */
int sw_files_put(const char *path, int flags, const void *data, size_t size, struct sw_error *e);

/* Creates a file that must not exist, with this content, synced. A failure leaves no file. */
int sw_files_create(
    const char *path, mode_t mode, const void *data, size_t size, struct sw_error *e);

/* Whether a file can be read, and ends within a line. */
bool sw_files_is_torn(int fd);
bool sw_files_path_is_torn(const char *path);

/* Appends lines, after ending a torn one, and syncs. A missing file is created with mode 644. */
int sw_files_append(const char *path, const void *data, size_t size, struct sw_error *e);

/*
 * Takes the lock on a file that only its owner can open, and returns a descriptor that closes on
 * exec. The lock lasts while any process has a copy. Fails with EWOULDBLOCK after `wait_s`.
 */
int sw_files_lock(const char *path, double wait_s, struct sw_error *e);

#endif
