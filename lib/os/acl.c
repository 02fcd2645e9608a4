#include "os/acl.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdint.h>
#include <sys/xattr.h>

#include "os/files.h"

/* The kernel takes its numbers with the lowest byte first. */
static unsigned char *
put(unsigned char *p, uint32_t value, int bytes)
{
	for (; bytes > 0; bytes--, value >>= 8)
		*p++ = (unsigned char)value;
	return p;
}

int
sw_acl_admit(const char *folder, uid_t user, struct sw_error *e)
{
	enum { READ = ACL_READ | ACL_EXECUTE };
	static const struct {
		uint32_t tag, rights;
	} entry[] = {{ACL_USER_OBJ, READ | ACL_WRITE}, {ACL_USER, READ}, {ACL_GROUP_OBJ, 0},
	    {ACL_MASK, READ}, {ACL_OTHER, 0}};
	unsigned char list[sizeof(struct posix_acl_xattr_header) +
	    SW_COUNT(entry) * sizeof(struct posix_acl_xattr_entry)];
	unsigned char *p = put(list, POSIX_ACL_XATTR_VERSION, 4);

	for (size_t i = 0; i < SW_COUNT(entry); i++)
		p = put(put(put(p, entry[i].tag, 2), entry[i].rights, 2),
		    entry[i].tag == ACL_USER ? user : UINT32_MAX, 4);
	return lsetxattr(folder, "system.posix_acl_access", list, sizeof list, 0) == -1
	    ? sw_files_fail(folder, e)
	    : 0;
}
