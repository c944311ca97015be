/* What a Program's file has beyond its items: the text, in a last section, and a record of which
 * material each item is bound to. */
#ifndef HX_IO_PROGRAM_FILE_H
#define HX_IO_PROGRAM_FILE_H

#include "io/contents.h"

#include <heliox/compile.h>

#define HX_PROGRAM_SECTION "program" /* and its record */

/* Saving: takes the text and the chosen materials; then, after the items, adds to the header. */
HX_CHECKED hx_status hx_collect_program(hx_contents *contents, const char *call,
                                        const hx_program *program, const hx_save_options *options);
HX_CHECKED hx_status hx_add_program_section(hx_contents *contents);

/* Loading: checks the header; then, once the sections are read, parses the text, and binds the
 * items that have a value. `extensions` may be NULL. */
HX_CHECKED hx_status hx_open_program_section(hx_contents *contents);
HX_CHECKED hx_program *hx_program_of(const hx_contents *contents,
                                     const struct hx_extensions *extensions);

#endif
