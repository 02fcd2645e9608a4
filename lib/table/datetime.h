/* Dates and durations as people and Slurm write them. Each text must hold nothing else. */
#ifndef SW_TABLE_DATETIME_H
#define SW_TABLE_DATETIME_H

#include <stdbool.h>

/*
 * An ISO 8601 date, as Unix time: 2026-01-31, perhaps with 'T' or a space and 09:30[:00[.5]], and
 * then perhaps Z, UTC or an offset. Without a zone it is UTC, whatever the environment says.
 */
bool sw_datetime_parse_date(const char *text, double *seconds);

/* The same, but without a zone it is local time, which is how Slurm prints dates. */
bool sw_datetime_parse_local_date(const char *text, double *seconds);

/* One of Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S. A bare number is not one. */
bool sw_datetime_parse_duration(const char *text, double *seconds);

/* A duration as we show it: 2h, 3h02m, 1.5d. The units are d, h, m and s, in that order. */
bool sw_datetime_parse_units(const char *text, double *seconds);

#endif
