#include "os/tmpdir.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "os/files.h"

#define PREFIX "/shockwave-scratch."

int
sw_tmpdir_open(struct sw_tmpdir *scratch, struct sw_error *e)
{
	const char *parent = getenv("TMPDIR");

	if (parent == NULL || parent[0] == '\0')
		parent = "/tmp";
	if (scratch->folder == NULL &&
	    (scratch->folder = mkdtemp(
		 sw_arena_printf(&scratch->arena, "%s" PREFIX "XXXXXX", parent))) == NULL)
		return sw_fail(e, "%s: cannot make a folder there: %s", parent, strerror(errno));
	return 0;
}

const char *
sw_tmpdir_path(struct sw_tmpdir *scratch, const char *name)
{
	return sw_arena_printf(&scratch->arena, "%s/%s", scratch->folder, name);
}

bool
sw_tmpdir_holds(const char *path)
{
	return strstr(path, PREFIX) != NULL;
}

void
sw_tmpdir_remove(struct sw_tmpdir *scratch)
{
	struct sw_error ignored;

	if (scratch->folder != NULL)
		sw_files_remove(scratch->folder, &ignored);
	sw_arena_free(&scratch->arena);
	scratch->folder = NULL;
}
