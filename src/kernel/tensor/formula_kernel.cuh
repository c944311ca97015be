/* A thread computes all results at one position. This follows formula_layout.cuh, and source.c
 * writes `compute` after it. */

typedef float float32;
typedef double float64;
typedef long long int64;
typedef hx_complex128 complex128;
typedef unsigned long long index64;

#define HX_DEVICE static __device__ __forceinline__

/* The compiler never contracts these intrinsics into a fused multiply-add. */
#define HX_ROUNDED(name, narrow, wide)           \
    HX_DEVICE float32 name(float32 a, float32 b) \
    {                                            \
        return narrow(a, b);                     \
    }                                            \
    HX_DEVICE float64 name(float64 a, float64 b) \
    {                                            \
        return wide(a, b);                       \
    }
HX_ROUNDED(add, __fadd_rn, __dadd_rn)
HX_ROUNDED(subtract, __fsub_rn, __dsub_rn)
HX_ROUNDED(multiply, __fmul_rn, __dmul_rn)

template <class T> HX_DEVICE T negate(T a)
{
    return -a;
}

HX_DEVICE int64 add(int64 a, int64 b)
{
    return (int64)((index64)a + (index64)b);
}

HX_DEVICE int64 subtract(int64 a, int64 b)
{
    return (int64)((index64)a - (index64)b);
}

HX_DEVICE int64 multiply(int64 a, int64 b)
{
    return (int64)((index64)a * (index64)b);
}

HX_DEVICE int64 negate(int64 a)
{
    return (int64)(0 - (index64)a);
}

HX_DEVICE complex128 add(complex128 a, complex128 b)
{
    return {add(a.real, b.real), add(a.imaginary, b.imaginary)};
}

HX_DEVICE complex128 subtract(complex128 a, complex128 b)
{
    return {subtract(a.real, b.real), subtract(a.imaginary, b.imaginary)};
}

HX_DEVICE complex128 multiply(complex128 a, complex128 b)
{
    return {subtract(multiply(a.real, b.real), multiply(a.imaginary, b.imaginary)),
            add(multiply(a.real, b.imaginary), multiply(a.imaginary, b.real))};
}

HX_DEVICE complex128 negate(complex128 a)
{
    return {-a.real, -a.imaginary};
}

struct position {
    index64 flat;
    index64 outer[HX_FORMULA_AXES - 1];
    index64 column, length; /* of the last axis */
};

/* `scalar` is the operand's own, and gives the type. */
template <class T>
HX_DEVICE T load(const hx_formula_operand &operand, T scalar, const position &at, index64 shift)
{
    if (!operand.data)
        return scalar;
    index64 column = at.column + shift;
    index64 offset =
        (column < at.length ? column : column - at.length) * operand.strides[HX_FORMULA_AXES - 1];
#pragma unroll
    for (int axis = 0; axis < HX_FORMULA_AXES - 1; axis++)
        offset += at.outer[axis] * operand.strides[axis];
    return static_cast<const T *>(operand.data)[offset];
}

HX_DEVICE void store(void *result, index64 flat, int64 x)
{
    static_cast<int64 *>(result)[flat] = x;
}

/* As bits, since a GPU's own NaN is not a CPU's. */
HX_DEVICE void store(void *result, index64 flat, float32 x)
{
    static_cast<int *>(result)[flat] = x == x ? __float_as_int(x) : 0x7fc00000;
}

HX_DEVICE void store(void *result, index64 flat, float64 x)
{
    store(result, flat, x == x ? __double_as_longlong(x) : 0x7ff8000000000000LL);
}

HX_DEVICE void store(void *result, index64 flat, complex128 x)
{
    store(result, 2 * flat, x.real);
    store(result, 2 * flat + 1, x.imaginary);
}

/* Takes the next index off `rest`. The outermost axis that is in use needs no division. */
HX_DEVICE index64 peel(index64 &rest, index64 extent)
{
    index64 whole = rest;
    rest = 0;
    if (whole >= extent)
        rest = whole / extent;
    return whole - rest * extent;
}

HX_DEVICE void compute(const hx_formula_arguments &a, const position &at);

extern "C" __global__ void __launch_bounds__(HX_FORMULA_THREADS)
    hx_kernel(const __grid_constant__ hx_formula_arguments arguments)
{
    position at;
    at.length = arguments.shape[HX_FORMULA_AXES - 1];
    at.flat = (index64)blockIdx.x * HX_FORMULA_THREADS + threadIdx.x;
    if (at.flat >= arguments.count)
        return;
    index64 rest = at.flat;
    at.column = peel(rest, at.length);
#pragma unroll
    for (int axis = HX_FORMULA_AXES - 2; axis >= 0; axis--)
        at.outer[axis] = peel(rest, arguments.shape[axis]);
    compute(arguments, at);
}
