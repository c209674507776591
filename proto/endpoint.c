#include "proto/endpoint.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text.h"

#define MAPPED "::ffff:"

struct endpoint endpoint_from(const struct sockaddr *address)
{
    char host[ENDPOINT_HOST_BYTES] = "?", port[8] = "0";
    socklen_t length =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    getnameinfo(address, length, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    const char *plain =
        text_starts(host, MAPPED) && strchr(host, '.') ? host + strlen(MAPPED) : host;

    struct endpoint end = {.port = (int)strtol(port, NULL, 10)};
    snprintf(end.host, sizeof(end.host), "%s", plain);
    snprintf(end.text, sizeof(end.text), strchr(plain, ':') ? "[%s]:%s" : "%s:%s", plain, port);
    return end;
}

struct endpoint endpoint_of_socket(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof(address);
    getsockname(fd, (struct sockaddr *)&address, &length);
    return endpoint_from((struct sockaddr *)&address);
}
