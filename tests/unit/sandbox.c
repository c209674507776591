#include "tests/unit/sandbox.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base.h"
#include "tests/unit/unit.h"

static char *root;

int sandbox_enter(void **state)
{
    (void)state;
    umask(022);
    root = xstrdup(P_tmpdir "/muster-test-XXXXXX");
    return mkdtemp(root) ? chdir(root) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int sandbox_leave(void **state)
{
    (void)state;
    int result = chdir("/") || nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(root);
    return result;
}

static void make_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return;
    char *parent = xasprintf("%.*s", (int)(slash - path), path);
    if (access(parent, F_OK))
        sandbox_folder(parent, 0755);
    free(parent);
}

void sandbox_file(const char *path, const char *text, mode_t mode)
{
    make_parent(path);
    unlink(path);
    int fd = creat(path, mode);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    assert_int_equal(fchmod(fd, mode), 0);
    close(fd);
}

void sandbox_folder(const char *path, mode_t mode)
{
    make_parent(path);
    mkdir(path, mode);
    assert_int_equal(chmod(path, mode), 0);
}

void sandbox_link(const char *path, const char *target)
{
    make_parent(path);
    assert_int_equal(symlink(target, path), 0);
}
