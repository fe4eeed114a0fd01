/* The pieces of text that the doctor's report, its short form and the self-test share. */
#include <stdarg.h>
#include <string.h>

#include "examine.h"
#include "misstop/wrap.h"

enum { LABEL_WIDTH = 14, REPORT_WIDTH = 79 };

void doctor_line(struct text *report, const char *label, const char *format, ...)
{
    struct text value = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&value, format, arguments);
    va_end(arguments);
    wrap_text(&(struct wrapper){report, REPORT_WIDTH}, label, LABEL_WIDTH, text_string(&value));
    text_free(&value);
}

void identity_format(const struct identity *identity, struct text *out)
{
    text_add_clean(out, identity->vendor[0] ? identity->vendor : "unknown vendor", -1, true);
    if (strcmp(identity->vendor, "arm") == 0) {
        text_add(out, " implementer %#x part %#x", identity->family, identity->model);
    } else if (identity->variant[0]) {
        text_add(out, " ");
        text_add_clean(out, identity->variant, -1, true);
    } else {
        text_add(out, " family %u model %#x stepping %u", identity->family, identity->model, identity->stepping);
    }
}

void finding_format(const struct finding *finding, struct text *out)
{
    text_add(out, "%s\n", text_string(&finding->cause));
    if (finding->remedy.length)
        text_add(out, "%s\n", text_string(&finding->remedy));
}
