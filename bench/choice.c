#include "bench/choice.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_NCCL
#define NCCL_BACKEND (&backend_nccl)
#else
#define NCCL_BACKEND NULL
#endif

static const struct choice {
    const char *name;
    const struct backend *backend;
    const char *if_left_out;
} choices[] = {
    {"nccl", NCCL_BACKEND,
     "this muster-worker was built without the CUDA Toolkit or nccl.h (set CUDA_HOME and NCCL_HOME "
     "and build again; --backend cpu tests the network alone)"},
    {"cpu", &backend_cpu, NULL},
};

/* Displays from other makers are in every laptop and baseboard controller, and do not count. */
static const struct accelerator {
    unsigned long vendor;
    unsigned long base_class;
} accelerators[] = {
    {0x10de, 0x03}, /* NVIDIA's GPUs */
    {0x19e5, 0x12}, /* Huawei Ascend */
    {0x1002, 0x12}, /* AMD Instinct */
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

bool choice_bus_has_accelerator(const char *devices)
{
    DIR *folder = opendir(devices);
    bool found = false;
    for (struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        unsigned long vendor = read_hex(devices, entry->d_name, "vendor");
        for (size_t i = 0; i < ARRAY_LEN(accelerators) && !found; i++)
            found = vendor == accelerators[i].vendor &&
                    read_hex(devices, entry->d_name, "class") >> 16 == accelerators[i].base_class;
    }
    if (folder)
        closedir(folder);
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

const struct backend *choice_load(const char *name, bool cpu_fallback,
                                  struct backend_library *library, struct error *err)
{
    bool is_auto = strcmp(name, "auto") == 0, absent = false;
    const struct backend *backend = load(is_auto ? "nccl" : name, library, &absent, err);
    if (backend || !is_auto || !absent || !cpu_fallback ||
        choice_bus_has_accelerator("/sys/bus/pci/devices"))
        return backend;
    return load("cpu", library, &absent, err);
}
