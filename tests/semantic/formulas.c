#include "formulas.h"

#include <math.h>

hx_tensor *vectors(size_t rows, const double *numbers, size_t count)
{
    return kept(hx_tensor_create(HX_FLOAT64, numbers, EXTENTS(rows, count / rows)));
}

void assert_output(const hx_values *outputs, size_t index, const double *numbers, size_t count,
                   double tolerance)
{
    HX_AUTO hx_tensor *tensor = hx_value_tensor(hx_values_at(outputs, index));
    assert_made(tensor);
    assert_int_equal(hx_tensor_bytes(tensor), count * sizeof(double));
    for (size_t i = 0; i < count; i++)
        if (!(fabs(numbers_of(tensor)[i] - numbers[i]) <= tolerance))
            fail_msg("number %zu of output %zu is %.12g, and should be %.12g", i, index,
                     numbers_of(tensor)[i], numbers[i]);
}
