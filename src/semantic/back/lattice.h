/* Places for images that make a convolution a few diagonals, whatever its stride.
 *
 * An image stays on the canvas of the one that it came from: after a stride of 2, its pixels are
 * two places apart. So each tap of a window is the same distance from its result everywhere, which
 * is one diagonal. Channels fill the gaps between the pixels first, and then further canvases. */
#ifndef HX_SEMANTIC_BACK_LATTICE_H
#define HX_SEMANTIC_BACK_LATTICE_H

#include "semantic/front.h"

/* All zero is none. Each pair is for the height and the width. */
typedef struct hx_lattice {
    size_t channels, extents[2]; /* of the entries, in row-major order */
    size_t canvas[2];            /* powers of two */
    size_t gaps[2];              /* between neighbouring pixels */
} hx_lattice;

/* That of a value, given those of the values before it, by id. */
hx_lattice hx_lattice_of(const hx_front *front, hx_id id, const hx_lattice *earlier);

/* How many places it spans; and the place of each entry, for hx_free. */
size_t hx_lattice_span(const hx_lattice *lattice);
HX_CHECKED uint32_t *hx_lattice_places(const hx_lattice *lattice);

#endif
