/* Where the server listens, and by which names it may be reached. A page of another site can point a name of
 * its own at this machine, and would then be allowed to read the answers; its Host header gives it away. */
#ifndef HR_INSIGHT_HOSTS_H
#define HR_INSIGHT_HOSTS_H

#include "core/error.h"

#include <netinet/in.h>

typedef struct {
    char address[INET6_ADDRSTRLEN + 2]; /* as a URL has it */
    bool is_loopback;
    const char *further_name; /* or NULL */
} host_rule;

HR_MUST_USE hr_status host_rule_make(const char *address, const char *further_name, host_rule *out,
                                     hr_error *err);

/* Any port will do, since a tunnel changes it. `header` may be NULL. */
bool host_rule_allows(const host_rule *rule, const char *header);

#endif
