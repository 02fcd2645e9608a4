/* The time of day, which may jump. Only the live tools read it. */
#ifndef SW_OS_WALLCLOCK_H
#define SW_OS_WALLCLOCK_H

#include <time.h>

enum { SW_WALLCLOCK_TEXT = 32 };

/* Unix time, to the millisecond. */
double sw_wallclock_now(void);
double sw_wallclock_of(struct timespec time);

/* Writes a moment in local time, for a person, and returns text. */
const char *sw_wallclock_show(char text[SW_WALLCLOCK_TEXT], double moment);

/* A signal may cut it short. */
void sw_wallclock_sleep(double seconds);

#endif
