/* What the stand-in's two libraries export, under the names of CUDA's driver and of NVRTC. */
#ifndef TESTS_STANDIN_API_H
#define TESTS_STANDIN_API_H

#include "standin/counts.h"
#include "standin/result.h"

#include <stdbool.h>
#include <stddef.h>

/* CUDA_KERNEL_NODE_PARAMS_v2. */
typedef struct kernel_node {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **parameters, **extra;
    void *kernel, *context;
} kernel_node;

typedef struct nccl_id {
    char bytes[128];
} nccl_id;

/* CUlaunchAttribute, CUlaunchConfig and CUgraphEdgeData. */
typedef struct launch_attribute {
    int id, padding;
    int value[16];
} launch_attribute;

typedef struct launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const launch_attribute *attributes;
    unsigned attribute_count;
} launch_config;

typedef struct edge_data {
    unsigned char from_port, to_port, type, reserved[5];
} edge_data;

#pragma GCC visibility push(default)

result cuInit(unsigned flags);
result cuDriverGetVersion(int *version);
result cuGetErrorName(result code, const char **name);
result cuGetErrorString(result code, const char **string);
result cuDeviceGetCount(int *count);
result cuDeviceGet(int *device, int ordinal);
result cuDeviceGetName(char *name, int bytes, int device);
result cuDeviceGetUuid_v2(void *uuid, int device);
result cuDeviceGetAttribute(int *value, int attribute, int device);
result cuDevicePrimaryCtxRetain(void **context, int device);
result cuCtxPushCurrent_v2(void *context);
result cuCtxPopCurrent_v2(void **context);
result cuCtxGetCurrent(void **context);
result cuStreamCreate(void **handle, unsigned flags);
result cuStreamSynchronize(void *handle);
result cuStreamDestroy_v2(void *handle);
result cuStreamWaitEvent(void *on, void *handle, unsigned flags);
result cuStreamIsCapturing(void *handle, int *status);
result cuStreamBeginCapture_v2(void *on, int mode);
result cuStreamEndCapture(void *on, void **handle);
result cuEventCreate(void **handle, unsigned flags);
result cuEventDestroy_v2(void *handle);
result cuEventRecord(void *handle, void *on);
result cuEventQuery(void *handle);
result cuEventSynchronize(void *handle);
result cuEventElapsedTime(float *milliseconds, void *start, void *end);
result cuMemHostAlloc(void **data, size_t bytes, unsigned flags);
result cuMemFreeHost(void *data);
result cuMemHostRegister_v2(void *data, size_t bytes, unsigned flags);
result cuMemHostUnregister(void *data);
result cuMemGetInfo_v2(size_t *free_bytes, size_t *total);
result cuMemAlloc_v2(void **data, size_t bytes);
result cuMemFree_v2(void *data);
result cuMemcpyHtoDAsync_v2(void *to, const void *host, size_t bytes, void *on);
result cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, void *on);
result cuMemcpyDtoHAsync_v2(void *host, const void *from, size_t bytes, void *on);
result cuModuleLoadData(void **module, const void *image);
result cuModuleUnload(void *module);
result cuModuleGetFunction(void **function, void *module, const char *name);
result cuFuncGetAttribute(int *value, int attribute, void *function);
result cuFuncSetAttribute(void *function, int attribute, int value);
result cuLaunchKernelEx(const launch_config *config, void *function, void **parameters,
                        void **extra);
result cuGraphCreate(void **handle, unsigned flags);
result cuGraphDestroy(void *handle);
result cuGraphAddKernelNode_v2(void **handle, void *g, void *const *after, size_t count,
                               const kernel_node *given);
result cuGraphAddDependencies_v2(void *handle, void *const *from, void *const *to,
                                 const edge_data *data, size_t count);
result cuGraphInstantiateWithFlags(void **handle, void *definition, unsigned long long flags);
result cuGraphExecDestroy(void *handle);
result cuGraphExecKernelNodeSetParams_v2(void *handle, void *which, const kernel_node *given);
result cuGraphLaunch(void *handle, void *on);

/* The driver's library plays NVTX too. */
int nvtxRangePushA(const char *name);
int nvtxRangePop(void);

/* And NCCL. */
const char *ncclGetErrorString(int code);
int ncclGetUniqueId(nccl_id *id);
int ncclCommInitRank(void **handle, int ranks, nccl_id id, int rank);
int ncclCommAbort(void *handle);
int ncclCommGetAsyncError(void *handle, int *state);
int ncclSend(const void *data, size_t count, int type, int peer, void *handle, void *on);
int ncclRecv(void *data, size_t count, int type, int peer, void *handle, void *on);
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, void *handle,
                  void *on);

/* For tests, while no other thread uses the driver. */
size_t standin_count(standin_counter counter);
size_t standin_pending(void);         /* queued, and not run yet */
const char *standin_open_range(void); /* the latest that was pushed; NULL if none is open */
void standin_set_memory(size_t bytes);
size_t standin_take_peak(void); /* the most bytes allocated at once, since the call before */
void standin_refuse_pins(bool refuses);
void standin_spoil_launch(long number, bool faults); /* from 1; a node's counts when it is given */

int nvrtcVersion(int *major, int *minor);
const char *nvrtcGetErrorString(int code);
int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names);
int nvrtcDestroyProgram(void **program);
int nvrtcCompileProgram(void *program, int option_count, const char *const *options);
int nvrtcGetProgramLogSize(void *program, size_t *bytes);
int nvrtcGetProgramLog(void *program, char *log);
int nvrtcGetCUBINSize(void *program, size_t *bytes);
int nvrtcGetCUBIN(void *program, char *image);

/* For tests: calls of nvrtcCompileProgram so far, and whether the real NVRTC sees each too. */
unsigned standin_compilations(void);
int standin_asks_real_nvrtc(void);
void standin_refuse_sources(bool refuses);

#pragma GCC visibility pop

#endif
