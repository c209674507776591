#include "bench/choice.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_NCCL
#define NCCL_BACKEND (&backend_nccl)
#else
#define NCCL_BACKEND NULL
#endif

/* In the order in which auto tries them. The PCI class counts too, because the same makers have
 * bridges, and displays in baseboard controllers. */
static const struct choice {
    const char *name;
    const struct backend *backend;
    unsigned long vendor, base_class; /* 0 for what is no accelerator */
    const char *node; /* the driver's, where an accelerator need not be on the PCI bus */
    const char *if_left_out;
} choices[] = {
    {"nccl", NCCL_BACKEND, 0x10de, 0x03, NULL,
     "this muster-worker was built without the CUDA Toolkit or nccl.h (set CUDA_HOME and NCCL_HOME "
     "and build again; --backend cpu tests the network alone)"},
    {"hccl", &backend_hccl, 0x19e5, 0x12, "/dev/davinci_manager", NULL},
    {"rccl", NULL, 0x1002, 0x12, NULL,
     "this release has no backend for AMD Instinct (--backend cpu tests the network alone)"},
    {"cpu", &backend_cpu, 0, 0, NULL, NULL},
};

static unsigned long read_hex(const char *devices, const char *device, const char *attribute)
{
    char *path = xasprintf("%s/%s/%s", devices, device, attribute), text[16] = "";
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    unsigned long value = fgets(text, sizeof(text), file) ? strtoul(text, NULL, 16) : 0;
    fclose(file);
    return value;
}

static bool is_fitted(const struct choice *choice, const char *root)
{
    char *devices = xasprintf("%s/sys/bus/pci/devices", root);
    char *node = choice->node ? xasprintf("%s%s", root, choice->node) : NULL;
    bool found = node && access(node, F_OK) == 0;
    DIR *folder = opendir(devices);
    for (struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = read_hex(devices, entry->d_name, "vendor") == choice->vendor &&
                read_hex(devices, entry->d_name, "class") >> 16 == choice->base_class;
    if (folder)
        closedir(folder);
    free(devices);
    free(node);
    return found;
}

static const struct backend *load(const char *name, struct backend_library *library, bool *absent,
                                  struct error *err)
{
    *library = (struct backend_library){0};
    for (const struct choice *choice = choices; choice < choices + ARRAY_LEN(choices); choice++) {
        if (strcmp(name, choice->name) != 0)
            continue;
        if (choice->backend)
            return choice->backend->load(library, absent, err) ? NULL : choice->backend;
        *absent = true;
        error_format(err, "%s", choice->if_left_out);
        return NULL;
    }
    error_format(err, "this release has no %s backend", name);
    return NULL;
}

const struct backend *choice_load(const char *name, bool cpu_fallback, const char *root,
                                  struct backend_library *library, struct error *err)
{
    bool absent = false;
    if (strcmp(name, "auto") != 0)
        return load(name, library, &absent, err);
    /* Where no library has a device, the complaint that helps is that of the hardware's own. */
    struct error complaints[ARRAY_LEN(choices)] = {0};
    for (size_t i = 0; choices[i].vendor; i++) {
        const struct backend *backend = load(choices[i].name, library, &absent, err);
        if (backend || !absent)
            return backend;
        complaints[i] = *err;
    }
    for (size_t i = 0; choices[i].vendor; i++) {
        if (is_fitted(&choices[i], root)) {
            *err = complaints[i];
            return NULL;
        }
    }
    *err = complaints[0];
    return cpu_fallback ? load("cpu", library, &absent, err) : NULL;
}
