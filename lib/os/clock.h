/* A stopwatch for time limits. Decisions take the time of day as an input, never from here. */
#ifndef SW_OS_CLOCK_H
#define SW_OS_CLOCK_H

/* Seconds since an arbitrary moment; it never goes back. */
double sw_clock_seconds(void);

#endif
