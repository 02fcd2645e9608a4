/*
 * Whether anybody but the caller and root could change a file. For root this covers every folder
 * and link on the way from /, so a path that has passed stays safe to use by its name. For another
 * user it does not, because their own folder may well lie in a group's. See sw-state(5).
 */
#ifndef SW_OS_TRUST_H
#define SW_OS_TRUST_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Who may write to it, besides its owner. Each allows all that the one before does. */
enum sw_trust {
	SW_TRUST_OWNER,
	SW_TRUST_GROUP,  /* the caller's own group, as with umask 002 */
	SW_TRUST_STICKY, /* anyone, if it is a sticky folder */
	SW_TRUST_ANYONE, /* only the way to it is checked */
};

/* What follows the path in the message, if the fault is in its mode. */
#define SW_TRUST_OPEN ": others could change what is run; use chmod "

/* Fails with the path at fault and the remedy. A file that is absent passes, if it must stay so. */
int sw_trust_check(const char *path, enum sw_trust writers, struct sw_error *e);

/* Opens a regular file for reading, and checks the descriptor as SW_TRUST_OWNER. Or returns -1. */
int sw_trust_open(const char *path, struct sw_error *e);

/* Checks what lstat has found in a folder that has passed, as SW_TRUST_GROUP. A link is refused. */
int sw_trust_entry(const char *path, const struct stat *file, struct sw_error *e);

/* The same for each entry of the folder, and with `deep` for those of its subfolders too. */
int sw_trust_contents(const char *folder, bool deep, struct sw_error *e);

#endif
