/* Reading the kernel's small files. What cannot be read comes back empty. */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "proto/base.h"

struct sysfs_path {
    char text[PATH_MAX];
};

struct sysfs_value {
    char text[2048];
};

struct sysfs_path sysfs_path(const char *format, ...) PRINTF_LIKE(1, 2);

bool sysfs_has(const char *folder, const char *name);

/* The start of a file, less its last newline. */
struct sysfs_value sysfs_read(const char *folder, const char *name);

/* The number that a file starts with, in decimal or after 0x, or -1. */
int64_t sysfs_number(const char *folder, const char *name);

/* Where a link leads. */
struct sysfs_path sysfs_follow(const char *folder, const char *name);

/* A folder's names as an array, with mlx5_2 before mlx5_10. They are not checked to be UTF-8. */
NEVER_NULL json_t *sysfs_list(const char *folder, const char *name);

/* These set a fact, unless it is empty or not above 0. */
void sysfs_set_text(json_t *object, const char *key, const char *text);
void sysfs_set_number(json_t *object, const char *key, int64_t number);
