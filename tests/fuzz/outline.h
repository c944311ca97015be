/* A file as a text that can be changed anywhere. A changed file fails its checksums and reaches
 * nothing, so targets take an outline and make the file from it. It has a line for each record:
 *
 *     kind plan
 *     params {"log_n":10,...}
 *     item.0 {"kind":"plaintext",...}
 *     words 01000000              hexadecimal bytes that repeat through the items; 0 by default
 *     header {"item.0":{...}}     members that replace those of the finished header
 *     text                        what follows is the Program's text; or
 *     next                        what follows is the outline of the next file of a stream
 *
 * Tensors get the shapes that their records call for. Like io/forgery.h, this follows
 * docs/formats.md, and uses none of the library's code for files. */
#ifndef TESTS_FUZZ_OUTLINE_H
#define TESTS_FUZZ_OUTLINE_H

#include "fuzz/target.h"

/* The outline of an object's file, without its words; and of each file that matches. */
void add_outline_of(input_list *list, const void *object);
void add_outlines_of_files(input_list *list, const char *pattern);

/* With valid checksums, and the digest that its contract has. Free its bytes with hx_free. An
 * outline that starts with a zero byte is the file itself, from the next byte on. */
input file_of(input outline);

#endif
