/* Named ranges for NVIDIA's profilers. NVTX is loaded on first use, from HELIOX_NVTX or the system;
 * without it these do nothing. Ranges nest, within a thread. */
#ifndef HX_DEVICE_NVTX_H
#define HX_DEVICE_NVTX_H

void hx_nvtx_push(const char *name);
void hx_nvtx_pop(void);

#endif
