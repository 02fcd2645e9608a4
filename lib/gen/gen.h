/* Seeded traces, drawn from a catalog. See sw-gen(1). */
#ifndef SW_GEN_GEN_H
#define SW_GEN_GEN_H

#include "gen/draw.h"

extern const struct sw_gen_options sw_gen_defaults;

/* Writes a trace, sw-trace(5). */
int sw_gen_write(const struct sw_catalog *catalog, const struct sw_gen_options *options,
    const char *path, struct sw_error *e);

#endif
