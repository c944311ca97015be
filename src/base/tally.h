/* Distinct texts in order of first appearance, each with a count. All zero is empty. */
#ifndef HX_BASE_TALLY_H
#define HX_BASE_TALLY_H

#include "base/interner.h"
#include "base/text.h"

typedef struct hx_tally {
    hx_interner texts;
    HX_ARRAY(size_t) counts;
} hx_tally;

HX_CHECKED bool hx_tally_add(hx_tally *tally, const char *text, size_t amount);

/* A line for each text: "3 x ...". */
HX_CHECKED hx_text *hx_tally_print(const hx_tally *tally);

void hx_tally_clear(hx_tally *tally);

#endif
