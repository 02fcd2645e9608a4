/* Making a state folder. */
#ifndef SW_ROUND_INIT_H
#define SW_ROUND_INIT_H

#include "model/settings.h"

/*
 * Fills a folder that is new or empty, and has the executor add its part, with these arguments
 * (ended by NULL). Of the settings it stores those that were given. A failure undoes it all.
 */
int sw_init(const char *dir, const char *executor, const char *const *argument,
    const struct sw_settings *given, struct sw_error *e);

/* Writes the crontab line for a state folder to standard output. */
int sw_init_crontab(const char *dir, struct sw_error *e);

#endif
