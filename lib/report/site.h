/* What a site's own files mean for a replay of its history. */
#ifndef SW_REPORT_SITE_H
#define SW_REPORT_SITE_H

#include "report/replay.h"

/*
 * Reads the files of in->site, and sets the members of *in that follow from them. If the
 * configuration has nodes with GPUs, and `gpus` is 0 or the number that are up, it writes them as a
 * cluster to `path` and returns 1. Otherwise it returns 0, or -1. The arena gets the text.
 */
int sw_site_read(struct sw_replay_inputs *in, int gpus, const char *path, struct sw_arena *arena,
    struct sw_error *e);

#endif
