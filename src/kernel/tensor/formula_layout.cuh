/* What the host and a formula's kernel must agree on. Both C and CUDA include this text. The limits
 * keep the arguments within the 4 KiB that a kernel may take. */
#ifndef HX_KERNEL_TENSOR_FORMULA_LAYOUT_CUH
#define HX_KERNEL_TENSOR_FORMULA_LAYOUT_CUH

#define HX_FORMULA_AXES 6
#define HX_FORMULA_OPERANDS 32
#define HX_FORMULA_RESULTS 64
#define HX_FORMULA_SHIFTS 64
#define HX_FORMULA_THREADS 256

typedef struct hx_complex128 {
    double real, imaginary;
} hx_complex128;

typedef struct hx_formula_operand {
    const void *data;                            /* NULL for a host's scalar on a GPU */
    unsigned long long strides[HX_FORMULA_AXES]; /* in elements; 0 where it repeats */
    union {
        float float32;
        double float64;
        long long int64;
        hx_complex128 complex128;
    } scalar;
} hx_formula_operand;

/* One run. The shape is padded in front with ones, and results are row-major. */
typedef struct hx_formula_arguments {
    unsigned long long shape[HX_FORMULA_AXES];
    unsigned long long count;                     /* of elements */
    unsigned long long shifts[HX_FORMULA_SHIFTS]; /* each below the last axis's length */
    hx_formula_operand operands[HX_FORMULA_OPERANDS];
    void *results[HX_FORMULA_RESULTS];
} hx_formula_arguments;

#endif
