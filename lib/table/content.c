#include "table/content.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "os/files.h"
#include "table/writer.h"

int
sw_content_load(struct sw_content *content, const char *path, size_t most, struct sw_arena *arena,
    struct sw_error *e)
{
	size_t size;
	char *data = sw_files_load(path, most, &size);

	*content = (struct sw_content){0};
	if (data == NULL)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);
	*content = (struct sw_content){sw_arena_copy(arena, data, size + 1), size};
	free(data);
	return 0;
}

int
sw_content_store(struct sw_content content, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	sw_write(&w, content.data, content.size);
	return sw_writer_close(&w, e);
}

bool
sw_content_is_cut(struct sw_content file, struct sw_content copy)
{
	return copy.data != NULL &&
	    (file.data == NULL ||
		(file.size < copy.size && memcmp(file.data, copy.data, file.size) == 0));
}

const char *
sw_content_fault(struct sw_content file)
{
	return file.data == NULL ? "missing" : file.size == 0 ? "empty" : "damaged";
}
