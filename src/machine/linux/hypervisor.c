/* Whether Linux runs as a guest, and of what. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "sysfs.h"

#define DMI "/sys/class/dmi/id/"
#define DEVICE_TREE "/sys/firmware/devicetree/base/"

/* The first row whose file holds its text names the hypervisor. Clouds come before the hypervisors that they are built
 * on. A cloud's rented bare metal carries the same DMI names as its guests. */
static const struct signature {
    const char *path, *text, *name;
    bool also_on_metal;
} signatures[] = {
    {"/proc/sys/kernel/osrelease", "-microsoft-standard", HYPERVISOR_WSL2, false},
    {"/proc/sys/kernel/osrelease", "-Microsoft", HYPERVISOR_WSL1, false},
    {DMI "sys_vendor", "Amazon EC2", HYPERVISOR_EC2, true},
    {DMI "product_name", "Google Compute Engine", HYPERVISOR_GCE, true},
    {DMI "product_name", "Alibaba Cloud ECS", "Alibaba Cloud", true},
    {DMI "product_name", "OpenStack", "OpenStack", true},
    {DMI "chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77", HYPERVISOR_AZURE, false},
    {"/sys/hypervisor/type", "xen", HYPERVISOR_XEN, false},
    {DMI "sys_vendor", "Xen", HYPERVISOR_XEN, false},
    {DMI "sys_vendor", "QEMU", HYPERVISOR_QEMU, false},
    {DMI "product_name", "KVM", HYPERVISOR_QEMU, false},
    {DMI "sys_vendor", "VMware", HYPERVISOR_VMWARE, false},
    {DMI "product_name", "VirtualBox", HYPERVISOR_VIRTUALBOX, false},
    {DMI "product_name", "Parallels", HYPERVISOR_PARALLELS, false},
    {DMI "product_name", "Apple Virtualization", "Apple Virtualization", false},
    {DMI "sys_vendor", "Cloud Hypervisor", "Cloud Hypervisor", false},
    {DMI "product_name", "Virtual Machine", HYPERVISOR_HYPER_V, false},
    /* QEMU's Arm board, which Firecracker and others imitate. */
    {DEVICE_TREE "compatible", "dummy-virt", "unknown", false},
};

static bool file_holds(const char *path, const char *text)
{
    char *value = file_value("%s", path);
    bool found = value && strstr(value, text);
    free(value);
    return found;
}

static const struct signature *find_signature(void)
{
    for (int i = 0; i < COUNT_OF(signatures); i++)
        if (file_holds(signatures[i].path, signatures[i].text))
            return &signatures[i];
    return NULL;
}

/* Where the CPU has no flag for it, only the product's name tells, as in EC2's "m7g.metal". */
static bool is_metal(enum guest_flag flag)
{
    return flag == GUEST_FLAG_ABSENT ? file_holds(DMI "product_name", ".metal") : flag == GUEST_FLAG_CLEAR;
}

void sysfs_name_hypervisor(struct machine *machine, enum guest_flag flag)
{
    const struct signature *found = find_signature();
    if (found && !(found->also_on_metal && is_metal(flag))) {
        text_copy(machine->hypervisor, sizeof machine->hypervisor, found->name);
    } else if (flag == GUEST_FLAG_SET) {
        char *vendor = file_value(DMI "sys_vendor");
        text_copy(machine->hypervisor, sizeof machine->hypervisor, vendor && *vendor ? vendor : "unknown");
        free(vendor);
    }
}
