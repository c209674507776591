/* TLS 1.3 with a pre-shared key, as a filter on bytes: nothing here touches a socket. */
#pragma once

#include "proto/key.h"

/* Keys and TLS settings, shared by channels and outliving them. */
struct tls;
struct tls *tls_new(const struct key_ring *ring, struct error *err);
void tls_set_keys(struct tls *tls, const struct key_ring *ring); /* for later handshakes */
int tls_key_count(const struct tls *tls);
void tls_free(struct tls *tls);

/* The rest is for channels. */

enum tls_status {
    TLS_DONE,
    TLS_WANTS_INPUT,
    TLS_WRONG_KEY,
    TLS_CERTIFICATE, /* the server has one, in place of the key */
    TLS_FOREIGN,     /* the peer speaks something else, or TLS without a key */
    TLS_ENDED,       /* after the handshake: the peer said goodbye */
    TLS_DAMAGED,     /* after the handshake: a record did not decrypt */
};

/* One connection's state. A client offers one key of the ring; a server takes any. */
struct tls_link;
struct tls_link *tls_client(struct tls *tls, int key);
struct tls_link *tls_server(struct tls *tls);
void tls_link_free(struct tls_link *link);

/* Lends bytes from the peer, until tls_handshake or tls_read gives TLS_WANTS_INPUT or fails. */
void tls_input(struct tls_link *link, const char *bytes, size_t length);

/* Takes what must now go to the peer, or NULL. The caller frees it. */
char *tls_output(struct tls_link *link, size_t *length);

enum tls_status tls_handshake(struct tls_link *link);
enum tls_status tls_read(struct tls_link *link, char *bytes, size_t room, size_t *length);
enum tls_status tls_write(struct tls_link *link, const char *bytes, size_t length);
