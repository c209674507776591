/* The input is a key file. A key is only ever taken from digits in it, and no message quotes it. */
#include "proto/key.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

enum { TELLING_DIGITS = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct key_ring ring;
    struct error err;
    char *text = fuzz_text(data, size);
    if (key_parse(text, size, &ring, &err)) {
        assert(fuzz_is_clean(err.text));
        for (const char *at = err.text; *at; at++)
            assert(strspn(at, "0123456789abcdefABCDEF") < TELLING_DIGITS);
    } else {
        assert(ring.count >= 1 && ring.count <= KEY_RING_SIZE);
        for (int i = 0; i < ring.count; i++) {
            char *digits = text_from_bytes(ring.keys[i], KEY_BYTES);
            assert(strcasestr(text, digits));
            free(digits);
        }
    }
    free(text);
    return 0;
}
