/* The named functions, in the clear. */
#include "base/memory.h"

#include <heliox/circuits.h>

#include <math.h>

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double gelu(double x)
{
    return x * erfc(-x * M_SQRT1_2) / 2;
}

static double silu(double x)
{
    return x * sigmoid(x);
}

static double inverse(double x)
{
    return 1 / x;
}

static double inverse_sqrt(double x)
{
    return 1 / sqrt(x);
}

static double relu(double x)
{
    return x < 0 ? 0 : x;
}

static double sign(double x)
{
    return x < 0 ? -1 : x > 0 ? 1 : x;
}

static double step(double x)
{
    return (sign(x) + 1) / 2;
}

static const struct {
    const char *name;
    double (*at)(double x);
} functions[] = {
    [HX_FUNCTION_EXP] = {"exp", exp},
    [HX_FUNCTION_SIGMOID] = {"sigmoid", sigmoid},
    [HX_FUNCTION_TANH] = {"tanh", tanh},
    [HX_FUNCTION_GELU] = {"gelu", gelu},
    [HX_FUNCTION_SILU] = {"silu", silu},
    [HX_FUNCTION_INVERSE] = {"inverse", inverse},
    [HX_FUNCTION_SQRT] = {"sqrt", sqrt},
    [HX_FUNCTION_INVERSE_SQRT] = {"inverse_sqrt", inverse_sqrt},
    [HX_FUNCTION_RELU] = {"relu", relu},
    [HX_FUNCTION_ABS] = {"abs", fabs},
    [HX_FUNCTION_SIGN] = {"sign", sign},
    [HX_FUNCTION_STEP] = {"step", step},
};

const char *hx_function_name(hx_function function)
{
    return (size_t)function < HX_COUNT(functions) ? functions[function].name : NULL;
}

double hx_function_at(hx_function function, double x)
{
    if (hx_function_name(function))
        return functions[function].at(x);
    hx_set_error(HX_ERROR_ARGUMENT, "function_at: %d is not an hx_function", (int)function);
    return 0;
}
