/* A temporary folder that is a test's working folder, as cmocka set-up and tear-down. */
#pragma once

#include <sys/types.h>

int sandbox_enter(void **state);
int sandbox_leave(void **state);

/* These make any missing folders, mode 0755. */
void sandbox_file(const char *path, const char *text, mode_t mode);
void sandbox_folder(const char *path, mode_t mode);
void sandbox_link(const char *path, const char *target);
