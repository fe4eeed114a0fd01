/* The names of Arm cores, which tell only an implementer's and a part's number. The numbers are those of Linux's
 * arch/arm64/include/asm/cputype.h. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/machine.h"

enum {
    ARM = 0x41,
    BROADCOM = 0x42,
    CAVIUM = 0x43,
    FUJITSU = 0x46,
    HISILICON = 0x48,
    NVIDIA = 0x4e,
    QUALCOMM = 0x51,
    APPLE = 0x61,
    MICROSOFT = 0x6d,
    AMPERE = 0xc0,
};

static const char *const makers[] = {
    [ARM] = "Arm",           [BROADCOM] = "Broadcom",   [CAVIUM] = "Cavium",
    [FUJITSU] = "Fujitsu",   [HISILICON] = "HiSilicon", [NVIDIA] = "NVIDIA",
    [QUALCOMM] = "Qualcomm", [APPLE] = "Apple",         [MICROSOFT] = "Microsoft",
    [AMPERE] = "Ampere",
};

static const struct part {
    unsigned implementer, number;
    const char *name;
} parts[] = {
    {ARM, 0xc07, "Cortex-A7"},
    {ARM, 0xc09, "Cortex-A9"},
    {ARM, 0xc0f, "Cortex-A15"},
    {ARM, 0xd03, "Cortex-A53"},
    {ARM, 0xd04, "Cortex-A35"},
    {ARM, 0xd05, "Cortex-A55"},
    {ARM, 0xd07, "Cortex-A57"},
    {ARM, 0xd08, "Cortex-A72"},
    {ARM, 0xd09, "Cortex-A73"},
    {ARM, 0xd0a, "Cortex-A75"},
    {ARM, 0xd0b, "Cortex-A76"},
    {ARM, 0xd0c, "Neoverse N1"},
    {ARM, 0xd0d, "Cortex-A77"},
    {ARM, 0xd40, "Neoverse V1"},
    {ARM, 0xd41, "Cortex-A78"},
    {ARM, 0xd42, "Cortex-A78AE"},
    {ARM, 0xd44, "Cortex-X1"},
    {ARM, 0xd46, "Cortex-A510"},
    {ARM, 0xd47, "Cortex-A710"},
    {ARM, 0xd48, "Cortex-X2"},
    {ARM, 0xd49, "Neoverse N2"},
    {ARM, 0xd4b, "Cortex-A78C"},
    {ARM, 0xd4c, "Cortex-X1C"},
    {ARM, 0xd4d, "Cortex-A715"},
    {ARM, 0xd4e, "Cortex-X3"},
    {ARM, 0xd4f, "Neoverse V2"},
    {ARM, 0xd80, "Cortex-A520"},
    {ARM, 0xd81, "Cortex-A720"},
    {ARM, 0xd82, "Cortex-X4"},
    {ARM, 0xd83, "Neoverse V3AE"},
    {ARM, 0xd84, "Neoverse V3"},
    {ARM, 0xd85, "Cortex-X925"},
    {ARM, 0xd87, "Cortex-A725"},
    {ARM, 0xd89, "Cortex-A720AE"},
    {ARM, 0xd8b, "C1-Pro"},
    {ARM, 0xd8c, "C1-Ultra"},
    {ARM, 0xd8e, "Neoverse N3"},
    {CAVIUM, 0x0a1, "ThunderX"},
    {CAVIUM, 0x0af, "ThunderX2"},
    {FUJITSU, 0x001, "A64FX"},
    {HISILICON, 0xd01, "Kunpeng 920"},
    {NVIDIA, 0x004, "Carmel"},
    {QUALCOMM, 0x001, "Oryon"},
    {APPLE, 0x022, "M1"},
    {APPLE, 0x023, "M1"},
    {APPLE, 0x024, "M1 Pro"},
    {APPLE, 0x025, "M1 Pro"},
    {APPLE, 0x028, "M1 Max"},
    {APPLE, 0x029, "M1 Max"},
    {APPLE, 0x032, "M2"},
    {APPLE, 0x033, "M2"},
    {APPLE, 0x034, "M2 Pro"},
    {APPLE, 0x035, "M2 Pro"},
    {APPLE, 0x038, "M2 Max"},
    {APPLE, 0x039, "M2 Max"},
    {MICROSOFT, 0xd49, "Cobalt 100"},
    {AMPERE, 0xac3, "AmpereOne"},
    {AMPERE, 0xac4, "AmpereOne X"},
};

/* To be freed. */
static char *part_name(const struct identity *identity)
{
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].implementer == identity->family && parts[i].number == identity->model)
            return xstrdup(parts[i].name);
    return xformat("part 0x%03x", identity->model);
}

static void add_maker(struct text *name, unsigned implementer)
{
    if (implementer < (unsigned)COUNT_OF(makers) && makers[implementer])
        text_add(name, "%s ", makers[implementer]);
    else
        text_add(name, "Arm implementer 0x%02x ", implementer);
}

void machine_name_arm_cores(struct machine *machine)
{
    struct text name = {0};
    struct names named = {0};
    for (int kind = 0; kind < machine->kind_count; kind++) {
        const struct identity *identity = &machine->kinds[kind].identity;
        char *part = part_name(identity);
        if (!names_have(&named, part)) {
            text_add(&name, "%s", kind ? " + " : "");
            if (kind == 0 || identity->family != machine->kinds[kind - 1].identity.family)
                add_maker(&name, identity->family);
            text_add(&name, "%s", part);
            names_add(&named, part);
        }
        free(part);
    }
    text_copy(machine->model, sizeof machine->model, text_string(&name));
    names_free(&named);
    text_free(&name);
}
