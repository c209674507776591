#include "bench/survey/hccn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/survey/sysfs.h"
#include "proto/message.h"

/* The answers are "link status: UP", "net health status: Success" and "Speed: 200000 Mb/s". */
static const struct question {
    const char *option, *label, *key;
} questions[] = {
    {"-link", "link status:", "link"},
    {"-net_health", "net health status:", "health"},
    {"-speed", "Speed:", "gbps"},
};

struct inquiry {
    pid_t pid;  /* 0 if it did not start */
    int output; /* a file in memory */
};

/* Returns an errno, or 0. */
static int hccn_start(struct inquiry *inquiry, const char *tool, const json_t *npu,
                      const struct question *question)
{
    char id[24];
    snprintf(id, sizeof(id), "%lld", (long long)message_int(npu, "id"));
    const char *argv[] = {tool, "-i", id, question->option, "-g", NULL};
    inquiry->output = memfd_create("hccn_tool", MFD_CLOEXEC);
    if (inquiry->output < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, inquiry->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, inquiry->output, STDERR_FILENO);
    int failure = posix_spawnp(&inquiry->pid, tool, &actions, NULL, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) {
        inquiry->pid = 0;
        close(inquiry->output);
    }
    return failure;
}

/* One that is stuck in the driver may outlive being killed, and so is not waited for. */
static struct sysfs_value hccn_finish(const struct inquiry *inquiry, int64_t deadline)
{
    struct sysfs_value said = {""};
    bool is_late = false;
    while (!is_late && waitpid(inquiry->pid, NULL, WNOHANG) == 0) {
        is_late = clock_now() > deadline;
        usleep(1000);
    }
    if (is_late)
        kill(inquiry->pid, SIGKILL);
    if (is_late || pread(inquiry->output, said.text, sizeof(said.text) - 1, 0) <= 0)
        snprintf(said.text, sizeof(said.text), "%s", is_late ? "no answer in time" : "no output");
    close(inquiry->output);
    return said;
}

static void hccn_note(json_t *npu, const struct question *question, char *said)
{
    char *label = strstr(said, question->label),
         *value = label ? label + strlen(question->label) : said;
    value += strspn(value, " \t\r\n");
    size_t length = strcspn(value, "\r\n");
    while (length && value[length - 1] == ' ')
        length--;
    value[length] = '\0';
    if (strcmp(question->key, "gbps") == 0) /* a port that is down has no speed, and says so */
        sysfs_set_number(npu, "gbps", label ? strtoll(value, NULL, 10) / 1000 : 0);
    else
        sysfs_set_text(npu, label ? question->key : "error", value);
}

/* All the NPUs are asked at once. One that has failed to answer is asked no more. */
static void hccn_ask(const char *tool, json_t *npus, const struct question *question,
                     int64_t deadline)
{
    struct inquiry *inquiries = xcalloc(json_array_size(npus), sizeof(*inquiries));
    size_t i;
    json_t *npu;
    json_array_foreach (npus, i, npu) {
        int failure =
            json_object_get(npu, "error") ? 0 : hccn_start(&inquiries[i], tool, npu, question);
        if (failure && failure != ENOENT)
            sysfs_set_text(npu, "error", strerror(failure));
    }
    json_array_foreach (npus, i, npu) {
        if (!inquiries[i].pid)
            continue;
        struct sysfs_value said = hccn_finish(&inquiries[i], deadline);
        hccn_note(npu, question, said.text);
    }
    free(inquiries);
}

void hccn_survey(const char *root, json_t *npus, int64_t patience)
{
    struct sysfs_path usual = sysfs_path("%s/usr/local/Ascend/driver/tools/hccn_tool", root);
    const char *tool = access(usual.text, F_OK) == 0 ? usual.text : "hccn_tool";
    for (size_t i = 0; i < ARRAY_LEN(questions); i++)
        hccn_ask(tool, npus, &questions[i], clock_now() + patience);
}
