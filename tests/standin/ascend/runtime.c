/* Starting the runtime, its devices, and its error reports. */
#include "tests/standin/ascend/runtime.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool is_started;
static int visible[KNOBS_MAX_DEVICES], visible_count;
static _Thread_local int current = -1;
static _Thread_local char report[1200];

/* Reports pile up, the newest first, until someone reads them. */
void runtime_report(const char *format, ...)
{
    char text[400];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    char *older = xstrdup(report);
    snprintf(report, sizeof(report), "%s\n        TraceBack (most recent call last):\n%.600s", text,
             older);
    free(older);
}

const char *aclGetRecentErrMsg(void)
{
    static _Thread_local char taken[sizeof(report)];
    memcpy(taken, report, sizeof(taken));
    report[0] = '\0';
    return *taken ? taken : NULL;
}

/* The list ends at the first entry that is no device, or is out of order. */
static void runtime_list_devices(void)
{
    const char *list = getenv("ASCEND_RT_VISIBLE_DEVICES");
    while (!list && visible_count < knobs.devices) {
        visible[visible_count] = visible_count;
        visible_count++;
    }
    for (char *end; list; list = *end == ',' ? end + 1 : NULL) {
        long device = strtol(list, &end, 10);
        if (end == list || device < 0 || device >= knobs.devices ||
            (visible_count && device <= visible[visible_count - 1]))
            return;
        visible[visible_count++] = (int)device;
    }
}

aclError aclInit(const char *configPath)
{
    TRACE("aclInit");
    if (configPath && *configPath)
        return FAIL(ACL_ERROR_INVALID_PARAM, "the stand-in reads no configuration");
    if (is_started)
        return FAIL(ACL_ERROR_REPEAT_INITIALIZE, "aclInit has been called already");
    if (FAULT_HAS(fault_visit((struct fault_site){AT_INIT, -1, -1, -1, false}), FAULT_ERROR))
        return FAIL(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "injected error");
    runtime_list_devices();
    is_started = true;
    return ACL_SUCCESS;
}

const char *aclrtGetSocName(void)
{
    return getenv("STANDIN_SOC") ?: "Ascend910B3 Stand-in";
}

aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion *version)
{
    const char *text = getenv("STANDIN_CANN_VERSION") ?: "8.2.RC1";
    if (name != ACL_PKG_NAME_CANN || !*text)
        return FAIL(ACL_ERROR_INVALID_PARAM, "that package is not installed");
    memset(version, 0, sizeof(*version));
    snprintf(version->version, sizeof(version->version), "%s", text);
    return ACL_SUCCESS;
}

static aclError runtime_need_start(void)
{
    return is_started ? ACL_SUCCESS : FAIL(ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    CHECK(runtime_need_start());
    *count = visible_count;
    return visible_count ? ACL_SUCCESS
                         : FAIL(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "no device is visible");
}

static aclError runtime_check_id(int32_t id)
{
    CHECK(runtime_need_start());
    return id >= 0 && id < visible_count
               ? ACL_SUCCESS
               : FAIL(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device %d", id);
}

aclError aclrtSetDevice(int32_t deviceId)
{
    TRACE("aclrtSetDevice %d", deviceId);
    CHECK(runtime_check_id(deviceId));
    if (FAULT_HAS(fault_visit((struct fault_site){AT_CONTEXT, -1, visible[deviceId], -1, false}),
                  FAULT_ERROR))
        return FAIL(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "injected error");
    current = visible[deviceId];
    return ACL_SUCCESS;
}

int runtime_device(void)
{
    return current;
}

aclError runtime_need_device(void)
{
    return current >= 0 ? ACL_SUCCESS
                        : FAIL(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no current context");
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode)
{
    TRACE("aclrtSetDeviceSatMode %s", mode == ACL_RT_OVERFLOW_MODE_INFNAN ? "infnan" : "other");
    return runtime_need_device();
}

aclError aclrtDeviceGetUuid(int32_t deviceId, aclrtUuid *uuid)
{
    CHECK(runtime_check_id(deviceId));
    uint64_t halves[] = {knobs.host, visible[deviceId]};
    memcpy(uuid->bytes, halves, sizeof(uuid->bytes));
    return ACL_SUCCESS;
}

aclError aclrtDeviceGetPCIBusId(int32_t deviceId, char *pciBusId, int32_t len)
{
    CHECK(runtime_check_id(deviceId));
    if (len < 13)
        return FAIL(ACL_ERROR_INVALID_PARAM, "a bus id needs 13 bytes");
    snprintf(pciBusId, len, "0000:%02x:00.0", 0x81 + visible[deviceId]);
    return ACL_SUCCESS;
}
