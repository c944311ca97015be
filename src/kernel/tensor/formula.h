/* Elementwise expressions over ordinary tensors, run in one pass over memory.
 *
 * A formula knows neither shapes, strides, scalars nor shifts: all of those come with each run. A
 * roll is no term, but a shift of the reads beneath it. Each sum and product is rounded by itself,
 * integers wrap around, and every NaN is stored as the positive quiet one, so all devices give the
 * same bits. */
#ifndef HX_KERNEL_TENSOR_FORMULA_H
#define HX_KERNEL_TENSOR_FORMULA_H

#include "device/tensor.h"
#include "kernel/tensor/formula_layout.cuh"

#include <heliox/tensor.h>

#define HX_FORMULA_TERMS 256

typedef enum hx_term_code {
    HX_TERM_READ, /* at i of the last axis, operand a at (i + shifts[b]) mod its length */
    HX_TERM_ADD,
    HX_TERM_SUBTRACT,
    HX_TERM_MULTIPLY,
    HX_TERM_NEGATE,
    HX_TERM_CONVERT,
    HX_TERM_COMPARE
} hx_term_code;

/* But for a read, `a` and `b` are earlier terms, and equal if there is only one. */
typedef struct hx_formula_term {
    hx_term_code code;
    hx_dtype dtype; /* of its value */
    hx_relation relation;
    uint32_t a, b;
} hx_formula_term;

typedef struct hx_formula {
    hx_formula_term terms[HX_FORMULA_TERMS];
    uint32_t results[HX_FORMULA_RESULTS]; /* terms */
    size_t term_count, result_count, operand_count;
    size_t shift_count; /* shift 0 is always there, and always 0 */
} hx_formula;

/* A formula on one device. Threads may share it. */
typedef struct hx_formula_kernel hx_formula_kernel;

HX_CHECKED hx_formula_kernel *hx_formula_load(const hx_formula *formula, hx_device *device);

/* Operands broadcast to the results' one shape, and are aligned to their elements. All are in the
 * kernel's device, but that one of rank 0 may be on the host. Results are row-major, and share no
 * memory with anything. */
HX_CHECKED hx_status hx_formula_run(const hx_formula_kernel *kernel,
                                    const hx_tensor *const *operands, const size_t *shifts,
                                    const hx_tensor *const *results, hx_secrecy secrecy);

/* ---- The two executors ---- */

HX_CHECKED hx_text *hx_formula_source(const hx_formula *formula);

/* Where the CPU keeps each term's tile. Terms that are never live together share a slot. */
typedef struct hx_tile_plan {
    uint16_t slots[HX_FORMULA_TERMS];
    size_t slot_count, slot_bytes;
} hx_tile_plan;

void hx_plan_tiles(const hx_formula *formula, hx_tile_plan *plan);
HX_CHECKED hx_status hx_run_tiles(const hx_formula *formula, const hx_tile_plan *plan,
                                  const hx_formula_arguments *arguments, hx_secrecy secrecy);

#endif
