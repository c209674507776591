/* NCCL's log, in its format and with its habit of never flushing; and its error texts. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/standin/nccl/library.h"

enum level { LEVEL_NONE, LEVEL_VERSION, LEVEL_WARN, LEVEL_INFO };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static enum level level;
static FILE *file;
static char host[256], last_error[1024];

static void log_divert(const char *pattern)
{
    char *path;
    size_t length;
    FILE *text = open_memstream(&path, &length);
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '%' || !at[1] || !strchr("hp%", at[1]))
            fputc(*at, text);
        else if (*++at == 'p')
            fprintf(text, "%d", getpid());
        else
            fputs(*at == 'h' ? host : "%", text);
    }
    fclose(text);
    FILE *opened = fopen(path, "we");
    free(path);
    if (opened)
        setlinebuf(file = opened);
}

static void log_open(void)
{
    static const char *const names[] = {"", "VERSION", "WARN", "INFO", "ABORT", "TRACE"};
    const char *name = getenv("NCCL_DEBUG"), *pattern = getenv("NCCL_DEBUG_FILE");
    for (size_t i = 0; name && i < ARRAY_LEN(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            level = MIN(i, LEVEL_INFO);
    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    file = stdout;
    if (pattern && level > LEVEL_VERSION)
        log_divert(pattern);
}

static void log_line(const char *before, const char *label, const char *text)
{
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    fprintf(file, "%s%s:%d:%ld [%d] %s %s\n", before, host, getpid(), syscall(SYS_gettid),
            context ? context->ordinal : 0, label, text);
}

static bool log_takes(const char *subsystems)
{
    const char *list = getenv("NCCL_DEBUG_SUBSYS") ?: "INIT,BOOTSTRAP,ENV";
    bool excludes = *list == '^', taken = strcmp(subsystems, "ALL") == 0;
    char *listed = xasprintf(",%s,", list + excludes), *names = xstrdup(subsystems);
    for (char *rest = names, *name; (name = strsep(&rest, ","));) {
        char *word = xasprintf(",%s,", name);
        taken |= (strcasestr(listed, word) || strcasestr(listed, ",ALL,")) != excludes;
        free(word);
    }
    free(listed);
    free(names);
    return taken;
}

void log_under(const char *subsystems, const char *format, ...)
{
    pthread_once(&once, log_open);
    if (level < LEVEL_INFO || !log_takes(subsystems))
        return;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    log_line("", "NCCL INFO", text);
}

void log_warn(const char *source, int line, const char *format, ...)
{
    pthread_once(&once, log_open);
    va_list args;
    va_start(args, format);
    vsnprintf(last_error, sizeof(last_error), format, args);
    va_end(args);
    if (level < LEVEL_WARN)
        return;
    char stamp[32], label[256];
    struct tm parts;
    strftime(stamp, sizeof(stamp), "\n[%F %T] ", localtime_r(&(time_t){time(NULL)}, &parts));
    snprintf(label, sizeof(label), "%s:%d NCCL WARN", basename(source), line);
    log_line(stamp, label, last_error);
}

void log_version(int rank)
{
    static bool shown;
    pthread_once(&once, log_open);
    if (shown || level == LEVEL_NONE || (level < LEVEL_INFO && rank != 0))
        return;
    shown = true;
    int version = knobs.nccl_version;
    char text[64];
    snprintf(text, sizeof(text), "NCCL version %d.%d.%d+standin", version / 10000,
             version / 100 % 100, version % 100);
    if (level == LEVEL_INFO)
        log_under("ALL", "%s", text);
    else
        fprintf(file, "%s\n", text);
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    return last_error;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    static const char *const texts[] = {
        "no error",
        "unhandled cuda error (run with NCCL_DEBUG=INFO for details)",
        "unhandled system error (run with NCCL_DEBUG=INFO for details)",
        "internal error - please report this issue to the NCCL developers",
        "invalid argument (run with NCCL_DEBUG=WARN for details)",
        "invalid usage (run with NCCL_DEBUG=WARN for details)",
        "remote process exited or there was a network error",
        "NCCL operation in progress",
    };
    return (size_t)result < ARRAY_LEN(texts) ? texts[result] : "unknown result code";
}
