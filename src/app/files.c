/* Keeps the files that a run writes apart from those that it reads, and from each other, under whatever names. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/inifile.h"
#include "misstop/sink.h"
#include "run.h"
#include "ui/terminal/theme.h"

/* Terminals and /dev/null can be shared. */
static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && !S_ISCHR(a->st_mode);
}

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return path && stat(path, &status) == 0 && same_file(&status, file);
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat status;
    return fstat(fd, &status) == 0 && same_file(&status, file);
}

static bool is_read_by_us(const struct run *run, const struct stat *file)
{
    const struct options *options = run->options;
    const struct names *ini_files = inifile_paths_read();
    for (int i = 0; i < ini_files->count; i++)
        if (leads_to(ini_files->items[i], file))
            return true;
    const char *recordings[] = {options->replay, options->baseline};
    for (int i = 0; i < COUNT_OF(recordings); i++)
        if (is_standard_stream(recordings[i]) ? is_open_as(STDIN_FILENO, file) : leads_to(recordings[i], file))
            return true;
    /* The screen reads its theme later, so the theme is not yet among inifile_paths_read(). */
    char *theme = run->on_screen && options->settings.theme ? theme_file(options->settings.theme) : NULL;
    bool is_theme = leads_to(theme, file);
    free(theme);
    return is_theme;
}

/* A name without a slash is looked for in PATH, where an empty entry is the current folder. */
static bool is_program(const char *name, const struct stat *file)
{
    if (strchr(name, '/'))
        return leads_to(name, file);
    const char *path = getenv("PATH");
    char *folders = xstrdup(path ? path : "/bin:/usr/bin"), *rest = folders;
    bool found = false;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        char *candidate = xformat("%s/%s", *folder ? folder : ".", name);
        found |= leads_to(candidate, file);
        free(candidate);
    }
    free(folders);
    return found;
}

/* An argument may also name the file as in `if=FILE` or `--input=FILE`. */
static bool is_among_arguments(char *const *arguments, const struct stat *file)
{
    for (char *const *word = arguments; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (leads_to(*word, file) || (equals && leads_to(equals + 1, file)))
            return true;
    }
    return false;
}

static bool check_unread_by_command(char *const *command, const char *name, const struct stat *file,
                                    struct error *error)
{
    if (is_program(command[0], file) || is_open_as(STDIN_FILENO, file))
        return FAIL(error, EXIT_USAGE, "%s is the command or its input; write to another file", name);
    /* An argument need not mean a file, as in `make test`. We cannot tell, so only an empty file may be overwritten. */
    if (file->st_size > 0 && is_among_arguments(command + 1, file))
        return FAIL(error, EXIT_USAGE,
                    "%s is also an argument of the command, which may read it; write to another file, or remove it "
                    "first if it is only an earlier run's output",
                    name);
    return true;
}

static bool find_output(const char *path, struct stat *file)
{
    return (sink_is_standard(path) ? fstat(STDOUT_FILENO, file) : stat(path, file)) == 0;
}

static bool check_unread(const struct run *run, const char *path, struct error *error)
{
    struct stat file;
    if (!find_output(path, &file) || !S_ISREG(file.st_mode))
        return true;
    const char *name = sink_is_standard(path) ? "the file on standard output" : path;
    if (is_read_by_us(run, &file))
        return FAIL(error, EXIT_USAGE,
                    "%s is a recording, config, profile or theme that this run reads; write to another file", name);
    return !run->options->command || check_unread_by_command(run->options->command, name, &file, error);
}

static bool check_recording_alone(const struct run *run, struct error *error)
{
    const struct options *options = run->options;
    struct stat recording, table;
    if (!find_output(options->record, &recording))
        return true;
    if (run_prints_table(run) && find_output(options->output, &table) && same_file(&recording, &table))
        return FAIL(error, EXIT_USAGE, "the recording and the table need different files");
    if (is_standard_stream(options->record))
        return true;
    bool shared = is_open_as(STDERR_FILENO, &recording) || (options->command && is_open_as(STDOUT_FILENO, &recording));
    return !shared ||
           FAIL(error, EXIT_USAGE, "%s takes other output too; give the recording a file of its own", options->record);
}

bool run_check_files(const struct run *run, struct error *error)
{
    const struct options *options = run->options;
    if (run_prints_table(run) && !check_unread(run, options->output, error))
        return false;
    return !options->record || (check_unread(run, options->record, error) && check_recording_alone(run, error));
}

bool run_prints_table(const struct run *run)
{
    const struct options *options = run->options;
    if (run->repetition)
        return false;
    if (options->output || options->totals)
        return true;
    if (run->on_screen || is_standard_stream(options->record))
        return false;
    if (options->batch || options->has_format)
        return true;
    if (options_want_totals(options))
        return false;
    /* A redirected standard output is the command's alone, and a cut would only flood a terminal. */
    return isatty(STDOUT_FILENO) ? !options_cut_recording(options) : !options->command;
}

/* A second of simulator time says nothing about the program, so people get its totals unless they ask for ticks. */
bool run_prints_counts(const struct run *run)
{
    const struct options *options = run->options;
    return options->totals || options->repeat ||
           (options->simulate && options->format->for_people && !options->settings.tick_ns && !options->iterations);
}

/* A command's ticks do not line up with those of its baseline, so only whole runs can be compared. */
bool run_prints_whole_run(const struct run *run)
{
    const struct options *options = run->options;
    bool compares_command = options->command && options->baseline && !options->iterations && !options->format->exporter;
    return run_prints_table(run) && (run_prints_counts(run) || compares_command);
}
