/* The devices that tests run on. "cuda" is the stand-in of tests/standin, unless HELIOX_TEST_GPU=1
 * asks for the real driver. A device that is wanted and missing fails the test. */
#ifndef TESTS_SUPPORT_DEVICES_H
#define TESTS_SUPPORT_DEVICES_H

#include "support/check.h"

#define MAX_TEST_DEVICES 4

/* Gives cpu:portable, the CPU's best where that is another, and cuda; or else the devices named in
 * HELIOX_TEST_DEVICES, between commas. Returns their count. */
size_t test_devices(hx_device **devices);

bool cuda_is_standin(void);

#endif
