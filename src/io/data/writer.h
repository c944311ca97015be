#ifndef HX_IO_DATA_WRITER_H
#define HX_IO_DATA_WRITER_H

#include "io/draft.h"

#include <heliox/data.h>

HX_CHECKED hx_data_writer *hx_data_create_for(const char *call, hx_file_draft *draft,
                                              size_t columns, const hx_write_options *options);

/* Never HX_FORMAT_OF_PATH. */
hx_data_format hx_format_for(const hx_file_draft *draft, hx_data_format asked);

#endif
