/* A tile's extension in plain C, for the compiler to vectorise. Define HX_WORD_BITS, TILE_EXTENSION
 * as the function's name, and TARGET as the attribute of its instruction set. */
#include "base/random.h"
#include "kernel/crt/extension.h"
#include "math/word.h"

#define LANES HX_CRT_TILE
#define LANE_STEP 1
#define EACH_TERM
#include "kernel/crt/crt_lanes.cuh"

TARGET void TILE_EXTENSION(const hx_crt_arguments *arguments, size_t entry, size_t position,
                           hx_secrecy secrecy)
{
    terms y;
    wide sums[LANES];
    extend_lanes(arguments, entry, position, &y, sums);
    if (secrecy == HX_SECRET) {
        hx_wipe(&y, sizeof y);
        hx_wipe(sums, sizeof sums);
    }
}
