/* Dropping root's privileges permanently. These do nothing unless the caller is root. */
#ifndef SW_OS_USER_H
#define SW_OS_USER_H

#include <sys/types.h>

#include "base/error.h"

/* A user who is not in the password file gets `gid`, and no other group. */
int sw_user_become(uid_t uid, gid_t gid, struct sw_error *e);

/* Becomes the owner of a folder, unless that is root. */
int sw_user_become_owner(const char *folder, struct sw_error *e);

#endif
