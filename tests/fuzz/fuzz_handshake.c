/* The input is what a peer without the key sends, to an agent and to a coordinator. It must open
 * neither. */
#include "proto/tls.h"
#include "tests/fuzz/fuzz.h"

static void check_stays_shut(struct tls_link *link, const uint8_t *data, size_t size)
{
    size_t piece = 1 + size / (1 + size % 5);
    enum tls_status status = tls_handshake(link);
    for (size_t at = 0; at < size && status == TLS_WANTS_INPUT; at += piece) {
        tls_input(link, (const char *)data + at, MIN(piece, size - at));
        status = tls_handshake(link);
    }
    assert(status != TLS_DONE);
    tls_link_free(link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct key_ring ring = {.count = 2, .keys = {{1}, {2}}};
    static struct tls *tls;
    struct error err;
    if (!tls)
        tls = tls_new(&ring, &err);
    check_stays_shut(tls_server(tls), data, size);
    check_stays_shut(tls_client(tls, 0), data, size);
    return 0;
}
