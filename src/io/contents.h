/* What a file holds, as its header tells it: a kind, parameters and items. */
#ifndef HX_IO_CONTENTS_H
#define HX_IO_CONTENTS_H

#include "base/text.h"
#include "io/item.h"
#include "io/labels.h"

#include <heliox/io.h>

/* Start from all zero, and end with hx_contents_clear. */
typedef struct hx_contents {
    hx_container file;
    hx_file_kind kind;
    const hx_params *params; /* NULL for an empty list or inventory */
    size_t count;
    hx_item *items;
    hx_value **values; /* for each item, the owned value that has its words, or NULL */
    hx_text *text;     /* of a Program; else NULL */
    size_t *materials; /* of a Program: for each item, the number of its material */
    hx_labels labels;
} hx_contents;

void hx_contents_clear(hx_contents *contents);

const char *hx_file_kind_name(hx_file_kind kind); /* as the header has it */

/* The kind of file that holds one item of this kind alone. */
hx_file_kind hx_file_kind_for(hx_kind kind);

HX_CHECKED hx_status hx_contents_reserve(hx_contents *contents, size_t count);

/* Reads and checks all of the header, except for the level of security. */
HX_CHECKED hx_status hx_contents_open(hx_contents *contents, const char *call,
                                      const hx_source *source);

/* The same for a chunk of a stream, `offset` bytes after its head, whose parameters it shares. */
HX_CHECKED hx_status hx_contents_open_next(hx_contents *contents, const hx_contents *head,
                                           size_t offset);

/* As callers know it: keys with a label are a kind of their own. */
hx_file_kind hx_public_kind(const hx_contents *contents);

/* Fails, saying what the file holds instead of `wanted`. */
hx_status hx_refuse_contents(const hx_contents *contents, const char *wanted);

/* Reads the words, and makes the object. Keys stay plain unless `labelled`. */
HX_CHECKED void *hx_contents_load(hx_contents *contents, bool labelled,
                                  const hx_load_options *options);

/* Checks all the words, and keeps those of the items that have a value, and any text. */
HX_CHECKED hx_status hx_contents_read_words(const hx_contents *contents);

#endif
