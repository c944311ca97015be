/* Remez's exchange on a fine grid, from the truncated Chebyshev series. */
#include "circuits/minimax.h"

#include "circuits/polynomial.h"

#include <math.h>
#include <string.h>

#define LEAST_CELLS 8192
#define CELLS_PER_DEGREE 32
#define MAX_EXCHANGES 24

/* Relative to the function's magnitude: what rounding may add to an error that was computed, and
 * the least error that can be asked for. */
#define ROUNDING 0x1p-47
#define RESOLUTION 0x1p-44

/* A peak's height grows by under this between the grid and its top, unless it is a kink's. */
#define GRID_LOSS 1.002

typedef struct grid {
    const hx_target *target;
    size_t cells;
    double magnitude;
    double *values, *expansion, *errors; /* cells + 1 of each */
    size_t *peaks;                       /* likewise */
} grid;

static void grid_clear(grid *g)
{
    hx_free(g->values);
    hx_free(g->peaks);
    *g = (grid){.target = g->target};
}

/* Notes in `fit` where the function is not finite. */
static double value_at(const hx_target *target, double u, hx_fit *fit)
{
    double x = hx_unmap(target->low, target->high, u);
    double value = target->function(x, target->context);
    if (fabs(value) < 0x1p900)
        return value;
    fit->outcome = HX_NOT_FINITE;
    fit->where = x;
    return 0;
}

static hx_status sample(grid *g, size_t cells, hx_fit *fit)
{
    grid_clear(g);
    g->cells = cells;
    g->values = hx_allocate(3 * (cells + 1), sizeof *g->values);
    g->peaks = hx_allocate(cells + 1, sizeof *g->peaks);
    if (!g->values || !g->peaks)
        return hx_failure();
    g->expansion = g->values + cells + 1;
    g->errors = g->expansion + cells + 1;
    for (size_t j = 0; j <= cells; j++) {
        g->expansion[j] = g->values[j] = value_at(g->target, hx_grid_point(j, cells), fit);
        g->magnitude = fmax(g->magnitude, fabs(g->values[j]));
    }
    return hx_series_from_grid(g->expansion, cells);
}

/* Fills in the errors, and gives the largest. */
static hx_status measure(grid *g, const double *series, size_t count, double *largest)
{
    HX_TRY(hx_series_on_grid(series, count, g->cells, g->errors));
    *largest = 0;
    for (size_t j = 0; j <= g->cells; j++) {
        g->errors[j] = g->values[j] - g->errors[j];
        *largest = isnan(g->errors[j]) ? INFINITY : HX_MAX(*largest, fabs(g->errors[j]));
    }
    return HX_OK;
}

static double height(const grid *g, size_t peak)
{
    return fabs(g->errors[g->peaks[peak]]);
}

/* The highest point of each run of one sign, among those above `floor`. Returns their count. */
static size_t find_peaks(grid *g, double floor)
{
    size_t count = 0;
    for (size_t j = 0; j <= g->cells; j++) {
        if (fabs(g->errors[j]) <= floor)
            continue;
        if (count == 0 || (g->errors[j] > 0) != (g->errors[g->peaks[count - 1]] > 0))
            g->peaks[count++] = j;
        else if (fabs(g->errors[j]) > height(g, count - 1))
            g->peaks[count - 1] = j;
    }
    return count;
}

/* Drops the lowest: alone at an end, and otherwise with a neighbour, so that signs alternate. */
static void thin_peaks(grid *g, size_t count, size_t wanted)
{
    while (count > wanted) {
        size_t lowest = height(g, 0) < height(g, count - 1) ? 0 : count - 1;
        for (size_t i = 1; count > wanted + 1 && i + 1 < count; i++)
            lowest = height(g, i) < height(g, lowest) ? i : lowest;
        size_t dropped = lowest == 0 || lowest == count - 1 ? 1 : 2;
        if (dropped == 2 && height(g, lowest - 1) < height(g, lowest + 1))
            lowest--;
        count -= dropped;
        memmove(g->peaks + lowest, g->peaks + lowest + dropped, (count - lowest) * sizeof(size_t));
    }
}

/* The doubled distances keep the whole product near 1, but not each partial one. */
static double barycentric_weight(const double *nodes, size_t count, size_t i)
{
    double product = 1;
    int exponent = 0, step;
    for (size_t j = 0; j < count; j++) {
        product *= j == i ? 1 : 2 * (nodes[i] - nodes[j]);
        if (j % 16 == 15) {
            product = frexp(product, &step);
            exponent += step;
        }
    }
    return ldexp(1 / product, -exponent);
}

static double interpolate(const double *nodes, const double *weights, const double *values,
                          size_t count, double u)
{
    double above = 0, below = 0;
    for (size_t i = 0; i < count; i++) {
        if (u == nodes[i])
            return values[i];
        double share = weights[i] / (u - nodes[i]);
        above += share * values[i];
        below += share;
    }
    return above / below;
}

/* Corrects the series so that its errors at count + 1 peaks are of one height, and gives that. No
 * series of this degree has a smaller error (de la Vallee Poussin). */
static hx_status level(const grid *g, double *series, size_t count, double *levelled)
{
    size_t points = count + 1, cells = hx_power_of_two_from(points);
    HX_LOCAL double *nodes = hx_allocate(3 * points + cells + 1, sizeof *nodes);
    if (!nodes)
        return hx_failure();
    double *weights = nodes + points, *values = weights + points, *correction = values + points;
    for (size_t i = 0; i < points; i++)
        nodes[i] = hx_grid_point(g->peaks[i], g->cells);
    double above = 0, below = 0;
    for (size_t i = 0; i < points; i++) {
        weights[i] = barycentric_weight(nodes, points, i);
        above += fabs(weights[i]) * height(g, i);
        below += fabs(weights[i]);
    }
    *levelled = above / below;
    for (size_t i = 0; i < points; i++)
        values[i] = g->errors[g->peaks[i]] - copysign(*levelled, g->errors[g->peaks[i]]);
    for (size_t j = 0; j <= cells; j++)
        correction[j] = interpolate(nodes, weights, values, points, hx_grid_point(j, cells));
    HX_TRY(hx_series_from_grid(correction, cells));
    for (size_t k = 0; k < count; k++)
        series[k] += correction[k];
    return HX_OK;
}

/* Terms that the function lacks stay out: from k on, those of k's parity. Past the first two, that
 * is what an odd function plus a constant and an even one plus a line have in common. */
static void keep_symmetry(const grid *g, double *series, size_t count)
{
    for (size_t first = 0; first < 4; first++) {
        bool absent = true;
        for (size_t k = first; absent && k <= g->cells; k += 2)
            absent = fabs(g->expansion[k]) <= ROUNDING / 4 * g->magnitude;
        for (size_t k = first; absent && k < count; k += 2)
            series[k] = 0;
    }
}

/* Leaves the best series that it meets in `fit`, with its error on the grid. It stops at an error
 * of `enough`, and once `wanted` is shown to be out of reach. */
static hx_status exchange(grid *g, size_t count, double enough, double wanted, hx_fit *fit)
{
    double series[HX_MAX_FIT_DEGREE + 1], levelled = 0, error;
    memcpy(series, g->expansion, count * sizeof *series);
    fit->count = count;
    fit->error = INFINITY;
    for (unsigned round = 0; round < MAX_EXCHANGES && levelled <= wanted; round++) {
        HX_TRY(measure(g, series, count, &error));
        if (error < fit->error) {
            fit->error = error;
            memcpy(fit->series, series, count * sizeof *series);
        }
        if (error <= fmax(fmax(enough, levelled * GRID_LOSS), ROUNDING * g->magnitude))
            break;
        size_t peaks = find_peaks(g, levelled / 2);
        if (peaks < count + 1)
            break;
        thin_peaks(g, peaks, count + 1);
        HX_TRY(level(g, series, count, &levelled));
    }
    keep_symmetry(g, fit->series, count);
    return HX_OK;
}

static double error_at(const grid *g, double angle, hx_fit *fit)
{
    double u = cos(angle);
    return fabs(value_at(g->target, u, fit) - hx_series_at(fit->series, fit->count, u));
}

/* The top of the peak between the neighbours of point j. A smooth one is a parabola at this size,
 * and its vertex is where three points predict it. Any other is found by golden sections. */
static double climb(const grid *g, size_t j, hx_fit *fit)
{
    double cell = M_PI / (double)g->cells, middle = fabs(g->errors[j]);
    double left = fabs(g->errors[j == 0 ? 1 : j - 1]);
    double right = fabs(g->errors[j == g->cells ? j - 1 : j + 1]);
    if (2 * middle - left - right <= middle / 32) {
        double beside = fmax(error_at(g, ((double)j - 0.5) * cell, fit),
                             error_at(g, ((double)j + 0.5) * cell, fit));
        if (beside <= middle * GRID_LOSS)
            return middle + (middle - fmin(left, right)) / 2 + fmax(beside - middle, 0);
    }
    const double golden = 0.6180339887498949;
    double far = ((double)j - 1) * cell, near = ((double)j + 1) * cell;
    double inner = far + golden * (near - far), top = error_at(g, inner, fit);
    for (unsigned step = 0; step < 64; step++) {
        double probe = inner + (1 - golden) * (far - inner), value = error_at(g, probe, fit);
        far = value > top ? far : near;
        near = value > top ? inner : probe;
        inner = value > top ? probe : inner;
        top = fmax(top, value);
    }
    /* A cusp still rises over the last bit of x. */
    return fmax(top, middle) * (1 + 0x1p-10);
}

/* Turns the error on the grid into a bound between its points too. */
static hx_status bound_error(grid *g, hx_fit *fit)
{
    double largest, rounding = ROUNDING * g->magnitude;
    HX_TRY(measure(g, fit->series, fit->count, &largest));
    fit->error = largest;
    for (size_t j = 0; j <= g->cells; j++) {
        double here = fabs(g->errors[j]);
        if (here > fmax(largest / 4, rounding) && (j == 0 || here >= fabs(g->errors[j - 1])) &&
            (j == g->cells || here > fabs(g->errors[j + 1])))
            fit->error = fmax(fit->error, climb(g, j, fit));
    }
    /* Mapping x to u rounds too, and the function's slope carries that over. */
    double steepest = 0;
    for (size_t k = 1; k < fit->count; k++)
        steepest += (double)(k * k) * fabs(fit->series[k]);
    const hx_target *t = g->target;
    double offset = fmax(fabs(t->low), fabs(t->high)) / (t->high - t->low);
    fit->error += rounding + 0x1p-51 * (1 + offset) * steepest;
    return HX_OK;
}

/* No series of fewer terms can do, by the root of the tail's mean square. Truncation will do from
 * `most` terms on, by the sum of its magnitudes. */
static void bracket(const grid *g, double wanted, size_t *fewest, size_t *most)
{
    double squares = 0, magnitudes = 0;
    *fewest = *most = g->cells + 1;
    for (size_t k = g->cells; k > 0; k--) {
        double relative = g->expansion[k] / wanted;
        squares += relative * relative / 2;
        magnitudes += fabs(g->expansion[k]) > ROUNDING / 4 * g->magnitude ? fabs(relative) : 0;
        *fewest = squares <= 1 ? k : *fewest;
        *most = magnitudes <= 1 ? k : *most;
    }
}

/* Finds the fewest terms that meet `wanted` on the grid: by doubling, and then by bisection. */
static hx_status search(grid *g, double wanted, size_t limit, hx_fit *fit)
{
    size_t fewest, most;
    bracket(g, wanted, &fewest, &most);
    for (size_t count = HX_MIN(fewest + fewest / 4, most);; count = HX_MIN(2 * count, most)) {
        count = HX_MIN(count, limit);
        if (count * CELLS_PER_DEGREE > g->cells)
            HX_TRY(sample(g, hx_power_of_two_from(count * CELLS_PER_DEGREE), fit));
        HX_TRY(exchange(g, count, wanted, wanted, fit));
        if (fit->error <= wanted || count == limit)
            break;
        fewest = count + 1;
        most = most > count ? most : limit;
    }
    if (fit->error > wanted)
        return HX_OK;
    for (most = fit->count; fewest < most;) {
        size_t count = (fewest + most) / 2;
        HX_TRY(exchange(g, count, wanted, wanted, fit));
        if (fit->error <= wanted)
            most = count;
        else
            fewest = count + 1;
    }
    return exchange(g, most, 0, INFINITY, fit);
}

hx_status hx_fit_series(const hx_target *target, double max_error, size_t max_degree, hx_fit *fit)
{
    HX_CLEANUP(grid_clear) grid g = {.target = target};
    fit->outcome = HX_FITTED;
    HX_TRY(sample(&g, LEAST_CELLS, fit));
    if (fit->outcome == HX_FITTED && max_error < RESOLUTION * g.magnitude)
        *fit = (hx_fit){.outcome = HX_TOO_PRECISE, .error = RESOLUTION * g.magnitude};
    /* Where the grid hid part of the error, it aims lower by as much. */
    double wanted = max_error / GRID_LOSS;
    for (unsigned attempt = 0; fit->outcome == HX_FITTED; attempt++) {
        HX_TRY(search(&g, wanted, max_degree + 1, fit));
        double on_grid = fit->error;
        if (on_grid <= wanted)
            HX_TRY(bound_error(&g, fit));
        if (fit->outcome != HX_FITTED || (on_grid <= wanted && fit->error <= max_error))
            break;
        if (on_grid > wanted || attempt == 5)
            fit->outcome = HX_TOO_STEEP;
        wanted = on_grid * max_error / fit->error / (1 + 0.01 * (1 << attempt));
    }
    return HX_OK;
}
