/* The one error path: a library function describes a failure, and the tool prints it. */
#ifndef SW_BASE_ERROR_H
#define SW_BASE_ERROR_H

#include <stdarg.h>

#ifdef __GNUC__
#define SW_PRINTF(at, first) __attribute__((format(printf, at, first)))
#else
#define SW_PRINTF(at, first)
#endif

struct sw_error {
	char text[1024];
};

/* Sets the message. Control characters become '?', so that input cannot drive a terminal. */
void sw_error_set(struct sw_error *e, const char *format, ...) SW_PRINTF(2, 3);
void sw_error_vset(struct sw_error *e, const char *format, va_list args) SW_PRINTF(2, 0);

/* Puts the place in front of the message that is already there. */
void sw_error_prefix(struct sw_error *e, const char *format, ...) SW_PRINTF(2, 3);

/*
 * Names input that was passed over, on standard error, once a tool has given its name. The live
 * tools give none, since cron would mail the same warning every round. A round collects them
 * instead, until it gives a NULL function.
 */
void sw_warn_into(void (*collect)(void *context, const char *text), void *context);
void sw_warn_as(const char *tool);
void sw_warn(const char *format, ...) SW_PRINTF(1, 2);

/* Replaces each C1 control character in UTF-8 text, which a terminal would obey, by "??". */
void sw_text_disarm(char *text);

/* The first two as expressions whose value is -1, for "return sw_fail(e, ...)". */
#define sw_fail(...) (sw_error_set(__VA_ARGS__), -1)
#define sw_fail_in(...) (sw_error_prefix(__VA_ARGS__), -1)

#endif
