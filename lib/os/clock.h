/* The two clocks. The stages take the time of day as an input, and never read it here. */
#ifndef SW_OS_CLOCK_H
#define SW_OS_CLOCK_H

#include <time.h>

enum { SW_WALLCLOCK_TEXT = 32 };

/* September 2001. A smaller time is not taken for Unix time. */
#define SW_EARLIEST_UNIX_TIME 1e9

/* The monotonic clock, for time limits: seconds since an arbitrary moment. */
double sw_clock_seconds(void);

/* Unix time, to the millisecond. It may jump. */
double sw_wallclock_now(void);
double sw_wallclock_of(struct timespec time);

/* Writes a moment in local time, for a person, and returns text. */
const char *sw_wallclock_show(char text[SW_WALLCLOCK_TEXT], double moment);

/* A signal may cut the sleep short. */
void sw_clock_sleep(double seconds);

#endif
