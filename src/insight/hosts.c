#include "insight/hosts.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

typedef enum { NO_ADDRESS, LOOPBACK_ADDRESS, OTHER_ADDRESS } address_kind;

static address_kind kind_of_address(const char *text) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, text, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    if (inet_pton(AF_INET6, text, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    return NO_ADDRESS;
}

hr_status host_rule_make(const char *address, const char *further_name, host_rule *out, hr_error *err) {
    if (!address || strcmp(address, "localhost") == 0) address = "127.0.0.1";
    address_kind kind = kind_of_address(address);
    if (kind == NO_ADDRESS)
        return hr_fail(err, HR_ERR_INVALID, "--host takes an address in numbers, such as 0.0.0.0, not \"%s\"",
                       address);
    *out = (host_rule){.is_loopback = kind == LOOPBACK_ADDRESS, .further_name = further_name};
    snprintf(out->address, sizeof out->address, strchr(address, ':') ? "[%s]" : "%s", address);
    return HR_OK;
}

/* The name in "name", "name:port", "[address]" or "[address]:port". */
static bool take_name(const char *header, char *name, size_t room) {
    bool has_brackets = header[0] == '[';
    const char *start = header + has_brackets;
    size_t length = strcspn(start, has_brackets ? "]" : ":");
    if (length >= room || (has_brackets && start[length] != ']')) return false;
    memcpy(name, start, length);
    name[length] = '\0';
    const char *port = start + length + has_brackets;
    return port[0] == '\0' || (port[0] == ':' && port[1 + strspn(port + 1, "0123456789")] == '\0');
}

bool host_rule_allows(const host_rule *rule, const char *header) {
    char name[256], own_name[HOST_NAME_MAX + 1] = "";
    if (!header || !take_name(header, name, sizeof name)) return false;
    address_kind kind = kind_of_address(name);
    if (kind == LOOPBACK_ADDRESS || strcasecmp(name, "localhost") == 0) return true;
    if (rule->further_name && strcasecmp(name, rule->further_name) == 0) return true;
    if (rule->is_loopback) return false;
    return kind == OTHER_ADDRESS ||
           (gethostname(own_name, HOST_NAME_MAX) == 0 && strcasecmp(name, own_name) == 0);
}
