/* ONNX files, which the Python package reads for this command. */
#ifndef CLI_IMPORTER_H
#define CLI_IMPORTER_H

#include "options.h"

#include <heliox/heliox.h>

bool is_onnx(const char *path); /* by its name */

/* The ranges are those of some inputs, and each shape is INPUT=EXTENT,... It complains on failure.
 */
hx_program *import_onnx(const char *path, const hx_formula_variable *ranges, size_t range_count,
                        const text_list *shapes);

#endif
