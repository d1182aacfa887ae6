/* Which of the kernel's fixes a guest runs, set against its host and the other guests. */
#pragma once

#include "bench/compare/turns/sides.h"

/* The boot options that remove each fix in turn, and then all. The caller frees the list. */
struct texts options_of_fixes(const struct host_record *guest);
/* A warning if the two run different fixes; or NULL. */
const char *guest_against_host(const struct host_record *guest, const struct host_record *host);
/* Says beside each row what its guest lost or gained, and where that is unlike the host. */
void describe_guests(struct result *comparison, const struct contest *contest,
                     const struct host_record *host);
