#include "terminal.h"

#define NCURSES_WIDECHAR 1

#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <uchar.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/wakeup.h"

enum { ESCAPE_DELAY_MS = 25, MAX_WIDTH = 2048, MAX_HEIGHT = 1024 };

static const char mouse_on[] = "\033[?1000h\033[?1006h", mouse_off[] = "\033[?1006l\033[?1000l";

/* Global because curses is, and because the crash handler needs it. */
static struct {
    SCREEN *curses;
    FILE *keys;
    bool has_keys, ascii, linux_console, has_mouse, mouse;
    int colours;
    cchar_t blanks[STYLE_COUNT];
    struct canvas shown;
    bool shown_is_stale;
    struct termios modes;
    bool has_modes;
    struct text reset_sequence; /* leaves the alternate screen and resets the modes, without curses */
    struct sigaction crash_actions[COUNT_OF(crash_signals)];
} terminal;

static const char *string_capability(const char *name)
{
    const char *value = tigetstr(name);
    return (intptr_t)value == -1 ? NULL : value;
}

/* TERM, or a common terminal if this machine has no description of it. NULL if it cannot address the cursor. */
static const char *usable_name(void)
{
    const char *const names[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        int found = 0;
        if (!names[i] || !names[i][0])
            continue;
        if (strcmp(names[i], "dumb") == 0)
            return NULL;
        if (setupterm(names[i], STDOUT_FILENO, &found) == OK) {
            bool addresses = string_capability("cup") != NULL;
            del_curterm(cur_term);
            return addresses ? names[i] : NULL;
        }
        if (found == 1) /* terminfo knows it as a hard-copy terminal */
            return NULL;
    }
    return NULL;
}

bool terminal_can_draw(void)
{
    return usable_name() != NULL;
}

static void send_bytes(const char *bytes)
{
    (void)file_write_all(STDOUT_FILENO, bytes, strlen(bytes));
}

/* Safe in a signal handler, and on any thread. */
static void restore_at_once(void)
{
    send_bytes(terminal.reset_sequence.data);
    if (terminal.has_modes)
        tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
}

static void on_crash(int number)
{
    restore_at_once(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only writes and sets modes
    for (int i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &terminal.crash_actions[i], NULL);
    raise(number);
}

/* Adds a terminfo string without its padding, such as $<2>, which only curses knows how to send. */
static void add_capability(struct text *out, const char *name)
{
    const char *at = string_capability(name);
    if (!at)
        return;
    for (; *at; at++) {
        if (at[0] == '$' && at[1] == '<' && strchr(at, '>'))
            at = strchr(at, '>');
        else
            text_add_bytes(out, at, 1);
    }
}

static void guard_against_crashes(void)
{
    static const char *const undoing[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    text_add(&terminal.reset_sequence, "%s\r\n", terminal.has_mouse ? mouse_off : "");
    for (int i = 0; i < COUNT_OF(undoing); i++)
        add_capability(&terminal.reset_sequence, undoing[i]);
    struct sigaction guard = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    sigemptyset(&guard.sa_mask);
    for (int i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &guard, &terminal.crash_actions[i]);
    alloc_on_exhaustion(restore_at_once);
}

static FILE *open_keys(void)
{
    int fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    terminal.has_keys = fd >= 0;
    return fd >= 0 ? fdopen(fd, "r") : fopen("/dev/null", "re");
}

static int usable_colours(void)
{
    const char *refused = getenv("NO_COLOR");
    if ((refused && refused[0]) || !has_colors() || start_color() == ERR)
        return 0;
    use_default_colors();
    return COLOR_PAIRS > 2 * ROLE_COUNT ? COLORS : 0;
}

/* TERM often names another terminal than the one in use, so the usual sequences of xterm, rxvt and the Linux console
 * are accepted where terminfo gives them no meaning. */
static void define_common_keys(void)
{
    static const struct {
        const char *sequence;
        int code;
    } keys[] = {
        {"\033[A", KEY_UP},      {"\033[B", KEY_DOWN},   {"\033[C", KEY_RIGHT},  {"\033[D", KEY_LEFT},
        {"\033OA", KEY_UP},      {"\033OB", KEY_DOWN},   {"\033OC", KEY_RIGHT},  {"\033OD", KEY_LEFT},
        {"\033[H", KEY_HOME},    {"\033OH", KEY_HOME},   {"\033[1~", KEY_HOME},  {"\033[7~", KEY_HOME},
        {"\033[F", KEY_END},     {"\033OF", KEY_END},    {"\033[4~", KEY_END},   {"\033[8~", KEY_END},
        {"\033[5~", KEY_PPAGE},  {"\033[6~", KEY_NPAGE}, {"\033[Z", KEY_BTAB},   {"\033OM", KEY_ENTER},
        {"\033OP", KEY_F(1)},    {"\033OQ", KEY_F(2)},   {"\033OS", KEY_F(4)},   {"\033[11~", KEY_F(1)},
        {"\033[12~", KEY_F(2)},  {"\033[14~", KEY_F(4)}, {"\033[15~", KEY_F(5)}, {"\033[17~", KEY_F(6)},
        {"\033[21~", KEY_F(10)}, {"\033[[A", KEY_F(1)},  {"\033[[B", KEY_F(2)},  {"\033[[C", KEY_F(3)},
        {"\033[[D", KEY_F(4)},   {"\033[[E", KEY_F(5)},
    };
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (key_defined(keys[i].sequence) == 0)
            define_key(keys[i].sequence, keys[i].code);
    }
}

bool terminal_open(struct error *error)
{
    const char *name = usable_name();
    terminal.has_modes = tcgetattr(STDOUT_FILENO, &terminal.modes) == 0;
    terminal.keys = open_keys();
    terminal.curses = name && terminal.keys ? newterm(name, stdout, terminal.keys) : NULL;
    if (!terminal.curses) {
        if (terminal.keys)
            fclose(terminal.keys);
        return FAIL(error, EXIT_FAILED, "cannot draw on this terminal; set TERM to its name, or print with --batch");
    }
    /* DEC's terminals are older than UTF-8, whatever the locale says. */
    terminal.ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0 || (strncmp(name, "vt", 2) == 0 && name[2] != 'e');
    terminal.linux_console = strncmp(name, "linux", strlen("linux")) == 0;
    terminal.has_mouse = string_capability("kmous") != NULL;
    terminal.colours = usable_colours();
    guard_against_crashes();
    cbreak();
    noecho();
    nonl();
    curs_set(0);
    leaveok(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    keyok(KEY_MOUSE, FALSE); /* input.h says why */
    define_common_keys();
    set_escdelay(ESCAPE_DELAY_MS);
    typeahead(-1);
    terminal_refit();
    return true;
}

void terminal_close(void)
{
    terminal_use_mouse(false);
    endwin();
    alloc_on_exhaustion(NULL);
    for (int i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &terminal.crash_actions[i], NULL);
    delscreen(terminal.curses);
    fclose(terminal.keys);
    canvas_free(&terminal.shown);
    text_free(&terminal.reset_sequence);
}

bool terminal_is_ascii(void)
{
    return terminal.ascii;
}

bool terminal_has_colour(void)
{
    return terminal.colours >= 8;
}

int terminal_key_fd(void)
{
    return terminal.has_keys ? fileno(terminal.keys) : -1;
}

void terminal_size(int *width, int *height)
{
    *width = clamped(COLS, 1, MAX_WIDTH);
    *height = clamped(LINES, 1, MAX_HEIGHT);
}

/* A direct-colour terminal numbers its colours by their RGB values, but for the first eight. */
static int curses_colour(int colour)
{
    if (terminal.colours <= 256 || colour < 8)
        return colour;
    int rgb = colour_rgb(colour);
    return rgb < 8 ? COLOR_BLACK : rgb;
}

static attr_t curses_attributes(unsigned attributes)
{
    return (attributes & LOOK_BOLD ? A_BOLD : 0) | (attributes & LOOK_DIM ? A_DIM : 0) |
           (attributes & LOOK_UNDERLINE ? A_UNDERLINE : 0) | (attributes & LOOK_REVERSE ? A_REVERSE : 0);
}

/* Styles with the same colours share a pair, so that curses sends nothing between them. */
static short pair_for(const struct look *looks, int style, short *pairs, short *used)
{
    const struct look *look = &looks[style];
    if (look->foreground == COLOUR_DEFAULT && look->background == COLOUR_DEFAULT)
        return 0;
    for (int earlier = 0; earlier < style; earlier++) {
        if (looks[earlier].foreground == look->foreground && looks[earlier].background == look->background)
            return pairs[earlier];
    }
    init_extended_pair(++*used, curses_colour(look->foreground), curses_colour(look->background));
    return *used;
}

void terminal_use_theme(const struct theme *theme)
{
    struct look looks[STYLE_COUNT];
    short pairs[STYLE_COUNT], used = 0;
    theme_looks(theme, terminal.colours, looks);
    for (int style = 0; style < STYLE_COUNT; style++) {
        pairs[style] = pair_for(looks, style, pairs, &used);
        setcchar(&terminal.blanks[style], L" ", curses_attributes(looks[style].attributes), pairs[style], NULL);
    }
    terminal.shown_is_stale = true;
}

void terminal_use_mouse(bool on)
{
    if (terminal.has_mouse && on != terminal.mouse)
        send_bytes(on ? mouse_on : mouse_off);
    terminal.mouse = on;
}

/* The Linux console has either the kernel's font, which is code page 437, or one of console-setup's. These are the
 * screen's signs that one of them lacks, and under each a sign that both have. */
static uint32_t console_form(uint32_t code)
{
    static const char32_t lacking[] = U"▓▁▂▃▄▅▆▇▏▎▍▌▋▊▉●○▾▸◂…";
    static const char32_t present[] = U"#_--■▒▒▒░░░▒▒██•o▼▶◀.";
    _Static_assert(sizeof lacking == sizeof present, "each sign needs its replacement");
    for (int i = 0; lacking[i]; i++) {
        if (lacking[i] == code)
            return present[i];
    }
    return code;
}

static void show_cell(int x, int y, struct canvas_cell cell)
{
    cchar_t character = terminal.blanks[cell.style];
    character.chars[0] = (wchar_t)(terminal.linux_console ? console_form(cell.code) : cell.code);
    mvadd_wch(y, x, &character);
}

/* curses would find the changes itself, but passing it every cell makes a redraw about 40% more work. */
void terminal_show(const struct canvas *canvas)
{
    struct canvas *shown = &terminal.shown;
    bool whole = terminal.shown_is_stale || shown->width != canvas->width || shown->height != canvas->height;
    if (whole) {
        canvas_begin(shown, canvas->width, canvas->height, false);
        clear();
    }
    for (int y = 0, at = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++, at++) {
            struct canvas_cell cell = canvas->cells[at];
            bool changed = whole || cell.code != shown->cells[at].code || cell.style != shown->cells[at].style;
            if (changed && cell.code != SECOND_HALF)
                show_cell(x, y, cell);
            shown->cells[at] = cell;
        }
    }
    terminal.shown_is_stale = false;
    refresh();
}

void terminal_refit(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(lesser(size.ws_row, MAX_HEIGHT), lesser(size.ws_col, MAX_WIDTH));
    /* Whoever had the terminal while this process was stopped may have changed its modes. */
    reset_prog_mode();
    terminal.shown_is_stale = true;
}

void terminal_suspend(void)
{
    bool mouse = terminal.mouse;
    terminal_use_mouse(false);
    endwin();
    struct sigaction stop = {.sa_handler = SIG_DFL}, caught;
    sigemptyset(&stop.sa_mask);
    sigaction(SIGTSTP, &stop, &caught);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &caught, NULL);
    terminal_refit();
    terminal_use_mouse(mouse);
}

static int named_key(int code)
{
    static const int names[][2] = {
        {KEY_UP, INPUT_UP},       {KEY_DOWN, INPUT_DOWN},     {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT}, {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},   {KEY_FIND, INPUT_HOME},     {KEY_END, INPUT_END},
        {KEY_SELECT, INPUT_END},  {KEY_BTAB, INPUT_BACK_TAB}, {KEY_ENTER, INPUT_ENTER},
        {'\n', INPUT_ENTER},      {'\b', INPUT_BACKSPACE},    {KEY_BACKSPACE, INPUT_BACKSPACE},
    };
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (names[i][0] == code)
            return names[i][1];
    }
    if (code > KEY_F0 && code <= KEY_F(12))
        return INPUT_F(code - KEY_F0);
    return code < KEY_MIN ? code : INPUT_NONE;
}

/* Reads on after an escape that starts no known key. It is a mouse report, an unknown sequence, or the Esc key. */
static struct input read_sequence(void)
{
    char bytes[MAX_SEQUENCE + 1] = "";
    struct input input = {INPUT_NONE, 0, 0};
    int code = getch();
    if (code != '[' && code != 'O') {
        if (code != ERR)
            ungetch(code);
        return (struct input){INPUT_ESCAPE, 0, 0};
    }
    timeout(ESCAPE_DELAY_MS);
    for (int length = 0; code != ERR; code = getch()) {
        bytes[length++] = (char)code;
        if (input_decode(bytes, length, &input))
            break;
    }
    timeout(0);
    return input;
}

bool terminal_read(struct input *input)
{
    int code = terminal.has_keys ? getch() : ERR;
    if (code == ERR)
        return false;
    *input = code == INPUT_ESCAPE ? read_sequence() : (struct input){named_key(code), 0, 0};
    return true;
}
