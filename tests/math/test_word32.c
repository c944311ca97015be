#define HX_WORD_BITS 32
#include "word_tests.inc"
