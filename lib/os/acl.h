/* Access control lists: the one way for a user other than root to show a file to just one other. */
#ifndef SW_OS_ACL_H
#define SW_OS_ACL_H

#include <sys/types.h>

#include "base/error.h"

/* Lets this user read a folder of the caller's, and closes it to everybody else. */
int sw_acl_admit(const char *folder, uid_t user, struct sw_error *e);

#endif
