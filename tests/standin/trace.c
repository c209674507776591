/* Opens the trace. It is line-buffered, since workers are often killed. */
#include "tests/standin/trace.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/standin/knobs.h"

FILE *trace_file;

__attribute__((constructor)) static void trace_open(void)
{
    const char *folder = getenv("STANDIN_TRACE");
    if (!folder || !*folder)
        return;
    char *path = xasprintf("%s/%d", folder, getpid());
    trace_file = fopen(path, "we");
    free(path);
    if (!trace_file)
        knobs_refuse("STANDIN_TRACE", folder);
    setlinebuf(trace_file);
}
