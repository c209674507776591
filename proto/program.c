#include "proto/program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void program_start(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

char *program_sibling(const char *name, struct error *err)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_format(err, "cannot find %s: /proc/self/exe: %s", name, strerror(errno));
        return NULL;
    }
    char *path = xasprintf("%s/%s", dirname(self), name);
    free(self);
    if (access(path, X_OK) == 0)
        return path;
    error_format(err, "cannot run %s: %s (the three programs belong in one folder)", path,
                 strerror(errno));
    free(path);
    return NULL;
}
