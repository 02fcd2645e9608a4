/* What other users write for a round to read: event lines, and requests in the spool. */
#include <unistd.h>

#include "exec-local/request.h"
#include "harness.h"
#include "round/events.h"
#include "table/keyvalue.h"

void
fuzz_parse(struct fuzz_input *in)
{
	const char *path = fuzz_file(in, 0);
	struct sw_request request = sw_request_blank();
	struct sw_arena arena = {0};
	struct sw_events events;
	struct sw_error e;

	sw_events_read(&events, path, geteuid(), 2e9);
	sw_events_last_batch(path);
	sw_events_free(&events);
	if (sw_keyvalue_read(sw_request_fields, path, SW_STRICT, &request, &arena, &e) == 0)
		sw_request_check(&request, &e);
	sw_request_pack(sw_request_unpack(in->text[1], &arena), &arena);
	sw_job_free(&request.job);
	sw_arena_free(&arena);
}
