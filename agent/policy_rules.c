/* The libraries gain variables that load code or write files with every release, so this allows
 * what is known rather than denying it. A tuning name is needed here only if its value can be
 * something other than an integer. */
#include "agent/policy_rules.h"

#include <fnmatch.h>
#include <string.h>

/* Names are shell patterns, separated by spaces. The first row that matches decides. */
static const struct {
    enum rule rule;
    const char *prefix, *names;
} rows[] = {
    {RULE_SECRET, "", "MUSTER_KEY CREDENTIALS_DIRECTORY NOTIFY_SOCKET WATCHDOG_*"},

    {RULE_LIBRARY_PATH, "", "LD_LIBRARY_PATH"},
    {RULE_FOLDERS, "", "FI_PROVIDER_PATH UCX_MODULE_DIR UCX_PLUGIN_PATH"},
    /* HCCL and the runtime load their device code from these. */
    {RULE_FOLDERS, "ASCEND_", "HOME_PATH OPP_PATH AICPU_PATH"},
    {RULE_PLUGINS, "HCCL_", "*_PLUGIN"},
    {RULE_PLUGINS, "NCCL_", "*_PLUGIN IBVERBS_LIB SHIMNET_SHIM_LAYERS"},
    {RULE_FILE, "NCCL_",
     "TOPO_FILE GRAPH_FILE CONF_FILE TUNER_CONFIG_FILE TUNER_CONFIG_PATH "
     "SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE FASTRAK_LLCM_DEVICE_DIRECTORY "
     "GPUDIRECTTCPX_UNIX_CLIENT_PREFIX"},
    {RULE_FILE, "HCCL_", "WHITELIST_FILE TOPO_FILE_PATH RDMA_QP_PORT_CONFIG_PATH"},

    {RULE_PRELOAD, "", "LD_PRELOAD"},
    {RULE_LOADS_CODE, "",
     "LD_* GCONV_PATH HOME *_INJECTION64_PATH CUDA_COREDUMP_FILE RDMAV_DRIVERS IBV_DRIVERS "
     "UCX_GDB_COMMAND ASCEND_CUSTOM_OPP_PATH"},
    {RULE_WRITES_FILE, "",
     "NCCL_DEBUG_FILE NCCL_*_DUMP_FILE NCCL_*_DUMP_DIR UCX_*_FILE UCX_*_DEST FI_LOG_LOCATION"},
    {RULE_WRITES_FILE, "ASCEND_", "PROCESS_LOG_PATH WORK_PATH CACHE_PATH DUMP_*"},
    {RULE_OPENS_SOCKET, "NCCL_", "COMM_ID RAS_ADDR"},
    /* For finding programs, and for building against NCCL. */
    {RULE_NO_EFFECT, "",
     "PATH PYTHONPATH MANPATH CUDA_HOME NCCL_HOME NCCL_ROOT NCCL_ROOT_DIR NCCL_DIR NCCL_LIB_DIR "
     "NCCL_INCLUDE_DIR OMPI_* PMIX_* HCOLL_* ASCEND_TOOLKIT_HOME TOOLCHAIN_HOME"},

    {RULE_TUNING, "CUDA_", "VISIBLE_DEVICES DEVICE_ORDER"},
    {RULE_TUNING, "NCCL_",
     "ALGO PROTO SYM_KERNEL THREAD_THRESHOLDS CTA_POLICY LAUNCH_MODE CHECK_MODE COLLNET_ENABLE "
     "DEBUG DEBUG_SUBSYS DEBUG_TIMESTAMP_FORMAT DEBUG_TIMESTAMP_LEVELS WARN_ENABLE_DEBUG_INFO "
     "SET_THREAD_NAME PARAM_DUMP_ALL NO_CACHE HOSTID PROXY_CPUSET VERSION "
     "NET NETDEVS_POLICY NET_FORCE_MERGE NET_MERGE_LEVEL NET_MERGE_POLICY NET_GDR_LEVEL P2P_LEVEL "
     "SOCKET_IFNAME SOCKET_FAMILY SOCKET_MAGIC OOB_NET_IFNAME "
     "IB_HCA IB_ADDR_FAMILY IB_ADDR_RANGE IB_GDR_LEVEL TESTS_SPLIT TESTS_SPLIT_MASK"},
    /* NVIDIA's RDMA and SHARP plugin, then Google's TCPXO and TCPX. */
    {RULE_TUNING, "NCCL_",
     "PLUGIN_P2P UCX_TLS UCX_NET_DEVICES UCX_RNDV_THRESH UCX_RNDV_SCHEME "
     "FASTRAK_IFNAME FASTRAK_CTRL_DEV GPUDIRECTTCPX_SOCKET_IFNAME GPUDIRECTTCPX_CTRL_DEV "
     "GPUDIRECTTCPX_TX_BINDINGS GPUDIRECTTCPX_RX_BINDINGS"},
    {RULE_TUNING, "OFI_NCCL_",
     "PROTOCOL PROGRESS_MODEL PLATFORM TUNER_TYPE NET_LATENCY EXCLUDE_TCP_IF USE_IPV6_TCP "
     "GDR_FLUSH_DISABLE CUDA_FLUSH_ENABLE MR_CACHE_DISABLE PCI_RELAXED_ORDERING RR_CTRL_MSG "
     "DISABLE_NATIVE_RDMA_CHECK DISABLE_GDR_REQUIRED_CHECK DISABLE_DMABUF DISABLE_CLOSE_MESSAGE "
     "ABORT_ON_ERROR USE_LOW_LATENCY_TC EARLY_COMPLETION"},
    {RULE_TUNING, "FI_",
     "PROVIDER LOG_LEVEL LOG_PROV LOG_SUBSYS HMEM MR_CACHE_MONITOR *_IFACE EFA_USE_DEVICE_RDMA "
     "EFA_FORK_SAFE EFA_USE_HUGE_PAGE EFA_ENABLE_SHM_TRANSFER CXI_RX_MATCH_MODE CXI_RDZV_PROTO "
     "CXI_DEVICE_NAME VERBS_DEVICE_NAME"},
    {RULE_TUNING, "UCX_",
     "TLS NET_DEVICES LOG_LEVEL RNDV_THRESH RNDV_SCHEME ZCOPY_THRESH MEMTYPE_CACHE MEM_EVENTS "
     "WARN_UNUSED_ENV_VARS IB_PCI_RELAXED_ORDERING IB_GPU_DIRECT_RDMA IB_ENABLE_CUDA_AFFINITY "
     "IB_GID_INDEX IB_SL IB_TRAFFIC_CLASS IB_ADDR_TYPE"},
    {RULE_TUNING, "SHARP_", "SMX_UCX_INTERFACE"},
    {RULE_TUNING, "HCCL_",
     "ALGO SOCKET_IFNAME SOCKET_FAMILY IF_IP HOST_SOCKET_PORT_RANGE NPU_SOCKET_PORT_RANGE "
     "OP_EXPANSION_MODE DETERMINISTIC OP_RETRY_ENABLE OP_RETRY_PARAMS DEBUG_CONFIG DFS_CONFIG "
     "INTER_HCCS_DISABLE RDMA_PCIE_DIRECT_POST_NOSTRICT HOST_RDMA_UDP_PORTS_LIST "
     "LOGIC_SUPERPOD_ID ALG_MULTIPLE_DIMENSION_SPLIT_RATIO EXEC_TIMEOUT"},
    {RULE_TUNING, "HCOMM_", "DEBUG_CONFIG"},
    {RULE_TUNING, "ASCEND_",
     "RT_VISIBLE_DEVICES GLOBAL_LOG_LEVEL MODULE_LOG_LEVEL GLOBAL_EVENT_ENABLE LOG_PRINT_TO_STDOUT "
     "SLOG_PRINT_TO_STDOUT"},

    /* "1" is a file's name too. */
    {RULE_MAY_BE_PATH, "", "*_FILE *_DIR *_DIRECTORY *_PATH *_LIB *_PLUGIN *_COMMAND"},
    {RULE_NUMBER, "", "NCCL_* HCCL_* HCOMM_* FI_* OFI_NCCL_* UCX_* SHARP_COLL_*"},
};

/* NCCL and its plugins; CUDA; what the network plugins load; Ascend's counterparts. */
static const char libraries[] =
    "*nccl*.so* libcuda.so* libcudart.so* libnvidia-ml.so* libnvidia-ptxjitcompiler.so* "
    "libgdrapi.so* libibverbs.so* librdmacm.so* libmlx5*.so* libefa*.so* libfabric.so* lib*-fi.so* "
    "libuc[mpst].so* libsharp*.so* libhccl*.so* libascendcl.so* libacl_rt.so* libhcomm.so* "
    "libruntime*.so* libascend_hal.so*";

static bool matches_any(const char *patterns, const char *name)
{
    while (*patterns) {
        char pattern[64] = "";
        size_t length = strcspn(patterns, " ");
        memcpy(pattern, patterns, MIN(length, sizeof(pattern) - 1));
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

enum rule policy_rule(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        size_t length = strlen(rows[i].prefix);
        if (strncmp(name, rows[i].prefix, length) == 0 && matches_any(rows[i].names, name + length))
            return rows[i].rule;
    }
    return RULE_UNKNOWN;
}

bool policy_library_matters(const char *file_name)
{
    return matches_any(libraries, file_name);
}
