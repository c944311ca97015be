/* The sign as a composition of odd minimax series, each fitted to the range of the one before (Lee,
 * Lee, No and Kim, IEEE TDSC 2022). Each range is widened by a tolerance, since a series grows fast
 * just outside its own and the next would multiply that again. */
#include "circuits/minimax.h"
#include "circuits/polynomial.h"

#include <math.h>

#define MAX_TERMS ((HX_MAX_SIGN_DEGREE + 1) / 2)
#define MAX_DEPTH HX_MAX_SIGN_STAGES
#define ROUNDING 0x1p-47

/* Solves by Gaussian elimination with pivoting. Column `size` is the right side, then the answer.
 */
static void solve(double rows[][MAX_TERMS + 2], size_t size)
{
    for (size_t c = 0; c < size; c++) {
        size_t pivot = c;
        for (size_t r = c + 1; r < size; r++)
            pivot = fabs(rows[r][c]) > fabs(rows[pivot][c]) ? r : pivot;
        for (size_t k = c; k <= size; k++) {
            double kept = rows[c][k];
            rows[c][k] = rows[pivot][k];
            rows[pivot][k] = kept;
        }
        for (size_t r = c + 1; r < size; r++) {
            double factor = rows[r][c] / rows[c][c];
            for (size_t k = c; k <= size; k++)
                rows[r][k] -= factor * rows[c][k];
        }
    }
    for (size_t r = size; r-- > 0;) {
        for (size_t k = r + 1; k < size; k++)
            rows[r][size] -= rows[r][k] * rows[k][size];
        rows[r][size] /= rows[r][r];
    }
}

/* The series whose errors at terms + 1 points alternate and are of one height, which it returns. */
static double level(const double *points, size_t terms, double *series)
{
    double rows[MAX_TERMS + 1][MAX_TERMS + 2];
    for (size_t i = 0; i <= terms; i++) {
        double x = points[i], doubled = 4 * x * x - 2; /* T_(k+2) = 2 T_2 T_k - T_(k-2) */
        for (size_t k = 0; k < terms; k++)
            rows[i][k] = k == 0 ? x : doubled * rows[i][k - 1] - (k == 1 ? x : rows[i][k - 2]);
        rows[i][terms] = i % 2 == 0 ? 1 : -1;
        rows[i][terms + 1] = 1;
    }
    solve(rows, terms + 1);
    for (size_t k = 0; k < terms; k++)
        series[2 * k + 1] = rows[k][terms + 1];
    return rows[terms][terms + 1];
}

/* Its square runs over the interval's as a Chebyshev grid does. */
static double point_of(double from, double to, size_t j, size_t cells)
{
    double share = sin(M_PI / 2 * (double)j / (double)cells);
    return sqrt(from * from + (to * to - from * from) * share * share);
}

/* By false position, in the Illinois variant. */
static double root_between(const double *series, size_t count, double a, double b)
{
    double at_a = hx_series_at(series, count, a), at_b = hx_series_at(series, count, b);
    for (unsigned step = 0; step < 12 && at_b != 0 && fabs(b - a) > 0x1p-40; step++) {
        double c = b - at_b * (b - a) / (at_b - at_a), at_c = hx_series_at(series, count, c);
        bool crossed = (at_c > 0) != (at_b > 0);
        a = crossed ? b : a;
        at_a = crossed ? at_b : at_a / 2;
        b = c;
        at_b = at_c;
    }
    return b;
}

/* Moves the inner points to the turning points. A series of this degree has terms - 1 positive
 * ones at most, so finding them all proves both its range and that it rises up to the first. */
static bool find_turns(const double *series, size_t terms, double *points)
{
    double slope[HX_MAX_SIGN_DEGREE + 1], from = points[0], to = points[terms], before = from;
    size_t found = 0, count = 2 * terms;
    hx_series_derivative(series, count, slope);
    for (size_t j = 1, cells = 6 * terms; j <= cells && found + 1 < terms; j++) {
        double x = point_of(from, to, j, cells);
        if ((hx_series_at(slope, count, x) > 0) != (found % 2 == 0))
            points[++found] = root_between(slope, count, before, x);
        before = x;
    }
    return found + 1 == terms;
}

/* A stage that failed has a degree of 0. */
static hx_sign_stage fit_stage(double from, double to, size_t degree)
{
    hx_sign_stage stage = {.degree = degree, .from = from};
    size_t terms = (degree + 1) / 2;
    double points[MAX_TERMS + 1];
    for (size_t i = 0; i <= terms; i++)
        points[i] = point_of(from, to, i, terms);
    for (unsigned round = 0; round < 16; round++) {
        double levelled = level(points, terms, stage.series);
        if (!find_turns(stage.series, terms, points))
            return (hx_sign_stage){0};
        stage.values = (hx_bounds){INFINITY, -INFINITY};
        for (size_t i = 0; i <= terms; i++) {
            double value = hx_series_at(stage.series, degree + 1, points[i]);
            stage.values.least = fmin(stage.values.least, value - ROUNDING);
            stage.values.greatest = fmax(stage.values.greatest, value + ROUNDING);
        }
        if (1 - levelled - stage.values.least <= fmin(levelled, 1 - levelled) / 1024)
            break;
    }
    return stage;
}

static double error_of(const hx_sign_stage *stage)
{
    return stage->degree == 0 ? INFINITY
                              : fmax(1 - stage->values.least, stage->values.greatest - 1);
}

static void normalise(hx_sign_stage *stage)
{
    for (size_t k = 0; k <= stage->degree; k++)
        stage->series[k] /= stage->values.greatest;
    stage->values = (hx_bounds){stage->values.least / stage->values.greatest, 1};
}

typedef struct goal {
    double gap, tolerance, error;
} goal;

/* The error falls faster than ((to - from) / (to + from))^terms. A degree far past the one that
 * this gives would fit nothing but rounding. */
static size_t sufficient_degree(const goal *g, double from)
{
    double to = 1 + g->tolerance;
    double terms = ceil(log(g->error / 2) / log((to - from) / (to + from)));
    return (size_t)fmin(fmax(2 * terms - 1, 1), HX_MAX_SIGN_DEGREE);
}

static hx_sign_stage stage_after(const goal *g, double reached, size_t degree)
{
    double from = reached - g->tolerance;
    return fit_stage(from, 1 + g->tolerance, HX_MIN(degree, sufficient_degree(g, from)));
}

/* The best of all chains of one depth: the least that it gives from the gap on, and its last stage.
 */
typedef struct best_chain {
    double reached;
    size_t degree;
} best_chain;

/* A wider gap is never worse, so the best chain of a depth extends the best of a smaller depth.
 * Returns the least depth that meets the goal, or 0 if that is over `most`. */
static unsigned plan(const goal *g, size_t max_degree, unsigned most, best_chain *best)
{
    best[0].reached = g->gap;
    for (unsigned depth = 1; depth <= most; depth++) {
        best[depth] = (best_chain){0};
        for (unsigned own = 1; own <= HX_MIN(depth, hx_depth_of_degree(max_degree)); own++) {
            double reached = best[depth - own].reached;
            if (reached <= 2 * g->tolerance || (own == 1 && depth > 1))
                continue;
            size_t degree = HX_MIN(((size_t)1 << own) - 1, max_degree);
            hx_sign_stage stage = stage_after(g, reached, degree);
            bool done = error_of(&stage) <= g->error;
            double ratio = stage.degree > 0 ? stage.values.least / stage.values.greatest : 0;
            if (done || (own > 1 && ratio > best[depth].reached))
                best[depth] = (best_chain){ratio, degree};
            if (done)
                return depth;
        }
    }
    return 0;
}

static void append_stages(const goal *g, const best_chain *best, unsigned depth,
                          hx_sign_chain *chain)
{
    if (depth == 0)
        return;
    unsigned before = depth - hx_depth_of_degree(best[depth].degree);
    append_stages(g, best, before, chain);
    if (chain->count > 0)
        normalise(&chain->stages[chain->count - 1]);
    chain->stages[chain->count++] = stage_after(g, best[before].reached, best[depth].degree);
}

void hx_fit_sign(double gap, double max_error, size_t max_degree, hx_sign_chain *chain)
{
    goal g = {gap, fmin(gap / 64, 0x1p-12), fmin(max_error, 0.5)};
    best_chain best[MAX_DEPTH + 1] = {{0}};
    size_t largest = (HX_MIN(max_degree, HX_MAX_SIGN_DEGREE) - 1) | 1;
    unsigned depth = plan(&g, largest, MAX_DEPTH, best);
    *chain = (hx_sign_chain){.tolerance = g.tolerance};
    if (depth == 0)
        return;
    append_stages(&g, best, depth, chain);
    /* At one depth, more stages of a lower degree take fewer products. */
    for (size_t degree = largest / 2; degree >= 3 && plan(&g, degree | 1, depth, best) == depth;
         degree /= 2) {
        chain->count = 0;
        append_stages(&g, best, depth, chain);
    }
    hx_sign_stage *last = &chain->stages[chain->count - 1];
    while (last->degree > 1) {
        hx_sign_stage lower = fit_stage(last->from, 1 + g.tolerance, last->degree - 2);
        if (error_of(&lower) > g.error)
            break;
        *last = lower;
    }
    chain->error = error_of(last);
}

/* The least that the chain can give for an operand from x up to 1. */
static double least_from(const hx_sign_chain *chain, double x)
{
    for (size_t i = 0; i < chain->count; i++) {
        const hx_sign_stage *stage = &chain->stages[i];
        x -= chain->tolerance;
        x = x >= stage->from ? stage->values.least
            : x < -stage->from
                ? -stage->values.greatest
                : fmin(hx_series_at(stage->series, stage->degree + 1, x), stage->values.least);
    }
    return x;
}

double hx_error_times_input(const hx_sign_chain *chain)
{
    const size_t cells = 512;
    double cell = (chain->stages[0].from + chain->tolerance) / (double)cells, error = chain->error;
    for (size_t j = 0; j < cells; j++)
        error = fmax(error, (double)(j + 1) * cell * (1 - least_from(chain, (double)j * cell)));
    return error;
}
