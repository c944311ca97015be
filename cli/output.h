/* The files that a command writes. They appear together when it succeeds, and otherwise not at all,
 * whether it fails, is interrupted or is killed. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <heliox/heliox.h>

/* Sets up signals, for main; and drops whatever has not been committed. */
void prepare_outputs(void);
void discard_outputs(void);

/* No output that is begun later may replace this file. NULL is ignored. */
void spare_input(const char *path);

typedef enum output_kind {
    ANY_OUTPUT,   /* a file, a pipe, a device, or "-" for stdout */
    FILE_OUTPUT,  /* only a file */
    SECRET_OUTPUT /* one that only its owner can read */
} output_kind;

/* Each complains on failure. A draft is borrowed. */
hx_file_draft *begin_output(const char *path, output_kind kind);
bool save_output(hx_file_draft *draft, const void *object);
bool write_output(const char *path, const char *text);

/* main does this after a command has succeeded; call it only to print something afterwards. */
bool commit_outputs(void);

#endif
