#ifndef HX_IO_DATA_WRITER_H
#define HX_IO_DATA_WRITER_H

#include "io/draft.h"

#include <heliox/data.h>

HX_CHECKED hx_data_writer *hx_data_create_for(const char *call, hx_file_draft *draft,
                                              size_t columns, const hx_write_options *options);

/* In CSV, these columns hold labels: whole numbers, which lose no digit; or with `texts`, which is
 * borrowed, the text that each number is the index of. */
HX_CHECKED hx_status hx_data_mark_labels(hx_data_writer *writer, size_t first, size_t count,
                                         const char *const *texts);

/* Never HX_FORMAT_OF_PATH. */
hx_data_format hx_format_for(const hx_file_draft *draft, hx_data_format asked);

#endif
