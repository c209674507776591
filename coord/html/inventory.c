#include "coord/html/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "coord/dialect.h"
#include "proto/message.h"

/* What is known of the ranks, for finding a host's without a search. */
struct usage {
    json_t *uuids;  /* a set */
    size_t **ranks; /* for each host */
    size_t *counts;
    bool has_ranks; /* on accelerators, so that one without a rank is known to have been idle */
};

static void inventory_cell(FILE *out, const char *text)
{
    if (*text)
        markup_element(out, "td", "%s", text);
    else
        fputs("<td>&ndash;", out);
}

static void inventory_print_machine(FILE *out, const char *label, const json_t *machine)
{
    const char *vendor = message_text(machine, "vendor"),
               *product = message_text(machine, "product");
    if (!json_object_size(machine))
        return;
    fprintf(out, "<tr><td>%s", label);
    markup_element(out, "td", "%s%s%s", vendor, *vendor ? " " : "", product);
    inventory_cell(out, message_text(machine, "uuid"));
    inventory_cell(out, message_text(machine, "serial"));
    inventory_cell(out, message_text(machine, "bios"));
}

static void inventory_print_gpu(FILE *out, size_t index, const json_t *gpu, bool is_idle)
{
    fprintf(out, "<tr><td>GPU %zu<td>", index);
    markup_text(out, "%s%s", message_text(gpu, "name"), message_text(gpu, "error"));
    fputs(is_idle ? " <b>(not&nbsp;used)</b>" : "", out);
    inventory_cell(out, message_text(gpu, "uuid"));
    inventory_cell(out, message_text(gpu, "serial"));
    inventory_cell(out, message_text(gpu, "vbios"));
}

static void inventory_print_nic(FILE *out, const json_t *nic)
{
    const char *state = message_text(nic, "state");
    fputs("<tr>", out);
    markup_element(out, "td", "%s:%lld", message_text(nic, "name"),
                   (long long)message_int(nic, "port"));
    if (strcmp(state, "active") == 0)
        markup_element(out, "td", "%s %g Gb/s", message_text(nic, "layer"),
                       json_number_value(json_object_get(nic, "gbps")));
    else
        markup_element(out, "td", "%s %s", message_text(nic, "layer"), state);
    inventory_cell(out, message_text(nic, "guid"));
    inventory_cell(out, message_text(nic, "serial"));
    inventory_cell(out, message_text(nic, "firmware"));
}

static void inventory_print_gpus(FILE *out, const struct record *record, const struct usage *usage,
                                 size_t host)
{
    const json_t *gpus = json_object_get(record->hosts[host].facts, "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        inventory_print_gpu(out, i, gpu,
                            usage->has_ranks &&
                                !json_object_get(usage->uuids, message_text(gpu, "uuid")));
    }
    /* The ranks know their devices even without a survey, and only they know an NPU's UUID. */
    const json_t *npus = json_object_get(record->hosts[host].facts, "npus");
    for (size_t i = 0; i < json_array_size(npus) && !usage->counts[host]; i++) {
        fprintf(out, "<tr><td>NPU %lld", (long long)message_int(json_array_get(npus, i), "id"));
        inventory_cell(out, message_text(json_array_get(npus, i), "name"));
        fputs("<td>&ndash;<td>&ndash;<td>&ndash;", out);
    }
    for (size_t i = 0; i < usage->counts[host] && !json_array_size(gpus); i++) {
        const struct record_rank *rank = &record->ranks[usage->ranks[host][i]];
        fprintf(out, "<tr><td>%s %d", dialect_of(record->backend)->device, rank->device);
        inventory_cell(out, rank->name ?: "");
        inventory_cell(out, rank->uuid && *rank->uuid ? rank->uuid : rank->bus_id ?: "");
        fputs("<td>&ndash;<td>&ndash;", out);
    }
}

static void inventory_print_host(FILE *out, const struct record *record, const struct usage *usage,
                                 size_t index)
{
    const struct record_host *host = &record->hosts[index];
    const json_t *nics = json_object_get(host->facts, "rdma");
    /* Not a th: a PDF lists each as a heading of every cell below, and so grows with the square. */
    fprintf(out, "<tbody><tr><td class=host colspan=5><small>%zu</small> ", index + 1);
    markup_text(out, "%s", host->name);
    if (host->reason)
        markup_element(out, "small", " %s: %s", health_names[host->health], host->reason);
    else if (host->skipped)
        markup_element(out, "small", " not tested: %s", host->skipped);
    inventory_print_machine(out, "System", json_object_get(host->facts, "system"));
    inventory_print_machine(out, "Board", json_object_get(host->facts, "board"));
    inventory_print_gpus(out, record, usage, index);
    for (size_t i = 0; i < json_array_size(nics); i++)
        inventory_print_nic(out, json_array_get(nics, i));
    fputs("</tbody>\n", out);
}

void inventory_print(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    size_t hosts = record->job->host_count;
    if (!hosts)
        return;
    struct usage usage = {json_object(), xcalloc(hosts, sizeof(size_t *)),
                          xcalloc(hosts, sizeof(size_t)), false};
    for (size_t i = 0; i < record->rank_count && strcmp(record->backend, "cpu") != 0; i++) {
        const struct record_rank *rank = &record->ranks[i];
        *APPEND(usage.ranks[rank->host], usage.counts[rank->host]) = i;
        if (rank->uuid && *rank->uuid)
            json_object_set_new(usage.uuids, rank->uuid, json_true());
    }
    usage.has_ranks = json_object_size(usage.uuids) > 0;
    exhibit_heading(out, exhibit, "Appendix: hardware");
    fputs("<p class='aside lead'>As each host told it. A part or a number that could not be read "
          "is left "
          "out, or has a dash.</p>",
          out);
    markup_table(out, "inventory", "Part|Model|UUID or GUID|Serial number|Firmware");
    for (size_t i = 0; i < hosts; i++) {
        inventory_print_host(out, record, &usage, i);
        free(usage.ranks[i]);
    }
    fputs("</table>\n", out);
    json_decref(usage.uuids);
    free(usage.ranks);
    free(usage.counts);
}
