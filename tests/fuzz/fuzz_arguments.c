/* The input is the words of a command, a line each; then after a line of "%" its environment; then
 * after another, the contents of any file that it names. */
#include "tests/fuzz/fuzz.h"

/* Ends the section, and returns the next. */
static char *cut_section(char *text)
{
    char *mark = strstr(text, "\n%\n");
    if (!mark)
        return text + strlen(text);
    *mark = '\0';
    return mark + 3;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size), *variables = cut_section(text);
    const char *file = cut_section(variables);
    char **words = fuzz_lines(text), **env = fuzz_lines(variables);
    fuzz_parse_command(words, env, file, strlen(file));
    free(words);
    free(env);
    free(text);
    return 0;
}
