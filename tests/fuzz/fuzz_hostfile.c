/* The input is a hostfile. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char command[] = "muster\n--hostfile\nhosts\nall_reduce";
    char **words = fuzz_lines(command), *env[] = {NULL};
    fuzz_parse_command(words, env, data, size);
    free(words);
    return 0;
}
