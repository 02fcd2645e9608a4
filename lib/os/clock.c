#include "os/clock.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"

double
sw_clock_seconds(void)
{
	struct timespec t = {0};

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

double
sw_wallclock_of(struct timespec time)
{
	return sw_number_round((double)time.tv_sec + (double)time.tv_nsec / 1e9, 3);
}

double
sw_wallclock_now(void)
{
	struct timespec time = {0};

	clock_gettime(CLOCK_REALTIME, &time);
	return sw_wallclock_of(time);
}

const char *
sw_wallclock_show(char text[SW_WALLCLOCK_TEXT], double moment)
{
	time_t seconds = (time_t)fmin(fmax(moment, 0), 1e15);
	struct tm parts;

	tzset();
	if (localtime_r(&seconds, &parts) == NULL ||
	    strftime(text, SW_WALLCLOCK_TEXT, "%Y-%m-%d %H:%M:%S", &parts) == 0)
		snprintf(text, SW_WALLCLOCK_TEXT, "%.6g", moment);
	return text;
}

void
sw_clock_sleep(double seconds)
{
	struct timespec time = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};

	nanosleep(&time, NULL);
}
