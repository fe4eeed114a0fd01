/* libpmc's tables, and its translation of them, differ from release to release. Some releases put an L3 event on a
 * core's counter, select no slice of the L3, or take a name from the other kind of core on a hybrid part. The kernel
 * accepts all of that, and the counter then gives a plausible wrong number. */
#include "allocate.h"

#include <pmc.h>
#include <string.h>

#ifdef AMD_PMC_EVENTMASK /* the headers of x86 */
#define UNIT_MASK UINT64_C(0xff00)
#define EVENT_BITS UINT64_C(0xfffa4ffff) /* select, unit mask, edge, any thread, invert and threshold */
#define ZEN_WHOLE_L3 UINT64_C(0xff0f000000000000)
#define ZEN3_WHOLE_L3 UINT64_C(0x0300c00000000000)

static bool same_code(const struct event *event, uint64_t config, uint64_t compared)
{
    return event->type != CODE_RAW || ((config ^ event->code) & compared) == 0;
}

static bool right_on_amd(const struct event *event, const struct identity *identity,
                         const struct pmc_md_amd_op_pmcallocate *request)
{
    /* Unit masks are not compared. On AMD, most names are terms of a sum, and each term has the masks of the whole
     * sum. */
    if (!same_code(event, request->pm_amd_config, EVENT_BITS & ~UNIT_MASK))
        return false;
    if (!owner_is_shared(event->owner))
        return request->pm_amd_sub_class == PMC_AMD_SUB_CLASS_CORE;
    uint64_t whole = identity->family < 0x19 ? ZEN_WHOLE_L3 : ZEN3_WHOLE_L3;
    return request->pm_amd_sub_class == PMC_AMD_SUB_CLASS_L3_CACHE && (request->pm_amd_config & whole) == whole;
}

/* The kernel programs an offcore event's second word as 0, whatever it is given. */
static bool right_on_intel(const struct event *event, const struct pmc_md_iap_op_pmcallocate *request)
{
    return same_code(event, request->pm_iap_config, EVENT_BITS) && request->pm_iap_rsp == 0;
}
#endif

static bool is_right(const struct event *event, const struct identity *identity,
                     const struct pmc_op_pmcallocate *request)
{
    (void)identity;
    switch (request->pm_class) {
#ifdef AMD_PMC_EVENTMASK
    case PMC_CLASS_K8:
        return right_on_amd(event, identity, &request->pm_md.pm_amd);
    case PMC_CLASS_IAP:
        return right_on_intel(event, &request->pm_md.pm_iap);
#endif
    case PMC_CLASS_IAF: /* each fixed event has two codes, and the tables use both */
        return event->type != CODE_RAW || event->fixed != NO_FIXED;
    case PMC_CLASS_ARMV8: /* the architecture fixes what a name means */
        return true;
    default: /* an uncore event, which every CPU would report in full */
        return false;
    }
}

enum name_check verify_name(const struct event *event, const struct identity *identity)
{
    struct pmc_op_pmcallocate request;
    memset(&request, 0, sizeof request);
    if (!pmc_pmu_enabled() || pmc_pmu_pmcallocate(event->name, &request) != 0)
        return NAME_UNLISTED;
    return is_right(event, identity, &request) ? NAME_RIGHT : NAME_WRONG;
}
