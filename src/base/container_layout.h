/* What the container's reader and writer must agree on. */
#ifndef HX_BASE_CONTAINER_LAYOUT_H
#define HX_BASE_CONTAINER_LAYOUT_H

#include "base/container.h"

#define HX_LENGTH_BYTES sizeof(uint64_t)
#define HX_METADATA "__metadata__"
#define HX_CHECKSUMS "checksums"
#define HX_FOLLOWING "following"

/* Places a section after the others. False if the file would pass 2^62 bytes. */
HX_CHECKED bool hx_place_section(const hx_container *file, const hx_extents *extents,
                                 hx_section *section);
HX_CHECKED hx_status hx_keep_section(hx_container *file, const hx_section *section);

/* The last tensor: the header's digest, then one for each chunk. */
hx_section hx_checksum_section(const hx_container *file);

/* A section's entry in the header. */
json_t *hx_section_json(const hx_section *section);

/* 0 for a name that is not one of ours. */
size_t hx_element_bytes(const char *dtype);

/* Up to HX_WINDOW_BYTES of a section, in memory. */
typedef struct hx_file_window {
    size_t section, offset, bytes;
    size_t first_checksum, chunks;
    void *data;
} hx_file_window;

typedef hx_status hx_file_window_visitor(const hx_container *file, const hx_file_window *window,
                                         const void *context);

/* Visits each window of each section in order, with one buffer, which it wipes. `skipped` is NULL,
 * or has a flag for each section. */
HX_CHECKED hx_status hx_visit_windows(const hx_container *file, const bool *skipped,
                                      hx_file_window_visitor *visit, const void *context);

/* The checksums of a window's chunks, computed in parallel. */
void hx_digest_window(const hx_container *file, const hx_file_window *window, hx_digest *digests);

#endif
