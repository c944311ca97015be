#define HX_WORD_BITS 64
#include "word_tests.inc"
