/* The time of day, which may jump. Only the live tools read it. */
#ifndef SW_LIVE_WALL_H
#define SW_LIVE_WALL_H

#include <time.h>

enum { SW_WALL_TEXT = 32 };

/* Unix time, to the millisecond. */
double sw_wall_now(void);
double sw_wall_of(struct timespec time);

/* Writes a moment in local time, for a person, and returns text. */
const char *sw_wall_show(char text[SW_WALL_TEXT], double moment);

/* A signal may cut it short. */
void sw_wall_sleep(double seconds);

#endif
