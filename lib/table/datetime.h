/* Dates and durations as people and Slurm write them. Each text must hold nothing else. */
#ifndef SW_TABLE_DATETIME_H
#define SW_TABLE_DATETIME_H

#include <stdbool.h>

/*
 * An ISO 8601 date, as Unix time: 2026-01-31, perhaps with 'T' or a space and 09:30[:00[.5]], and
 * then perhaps Z, UTC or an offset. Without a zone it is `local` time or else UTC, and *naive is
 * set. It warns of a local time that the clocks showed twice, or never.
 */
bool sw_datetime_parse_date(const char *text, bool local, double *seconds, bool *naive);

/* The same in local time, which is how Slurm prints dates. */
bool sw_datetime_parse_local_date(const char *text, double *seconds);

/* Whether local time is UTC all through this span. */
bool sw_datetime_is_utc_here(double from, double to);

/* Whether the span holds the small hours of a Sunday in March, April, October or November. */
bool sw_datetime_may_change_clocks(double from, double to);

/* One of Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S. A bare number is not one. */
bool sw_datetime_parse_duration(const char *text, double *seconds);

/* A duration as we show it: 2h, 3h02m, 1.5d. The units are d, h, m and s, in that order. */
bool sw_datetime_parse_units(const char *text, double *seconds);

#endif
