/* A comparison in plain sentences. sw-compare(1) gives the rules by which they are chosen. */
#ifndef SW_REPORT_VERDICT_H
#define SW_REPORT_VERDICT_H

#include "report/compare.h"

/* Writes a paragraph on each line. The first is the conclusion. */
int sw_verdict_write(const struct sw_comparison *c, const char *path, struct sw_error *e);

#endif
