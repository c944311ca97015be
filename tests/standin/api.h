/* What the stand-in's two libraries export, under the names of CUDA's driver and of NVRTC. */
#ifndef TESTS_STANDIN_API_H
#define TESTS_STANDIN_API_H

#include "standin/result.h"

#include <stddef.h>

#pragma GCC visibility push(default)

result cuInit(unsigned flags);
result cuDriverGetVersion(int *version);
result cuGetErrorName(result code, const char **name);
result cuGetErrorString(result code, const char **string);
result cuDeviceGetCount(int *count);
result cuDeviceGet(int *device, int ordinal);
result cuDeviceGetName(char *name, int bytes, int device);
result cuDeviceGetAttribute(int *value, int attribute, int device);
result cuDevicePrimaryCtxRetain(void **context, int device);
result cuCtxPushCurrent_v2(void *context);
result cuCtxPopCurrent_v2(void **context);
result cuCtxGetCurrent(void **context);
result cuStreamCreate(void **stream, unsigned flags);
result cuStreamSynchronize(void *stream);
result cuMemAlloc_v2(void **data, size_t bytes);
result cuMemFree_v2(void *data);
result cuMemcpyHtoDAsync_v2(void *to, const void *host, size_t bytes, void *stream);
result cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream);
result cuMemcpyDtoHAsync_v2(void *host, const void *from, size_t bytes, void *stream);
result cuModuleLoadData(void **module, const void *image);
result cuModuleUnload(void *module);
result cuModuleGetFunction(void **function, void *module, const char *name);
result cuFuncGetAttribute(int *value, int attribute, void *function);
result cuFuncSetAttribute(void *function, int attribute, int value);
result cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void *stream, void **parameters, void **extra);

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

#pragma GCC visibility pop

#endif
