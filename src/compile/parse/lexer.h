/* MLIR's tokens, and the literals that are made of one. */
#ifndef HX_COMPILE_PARSE_LEXER_H
#define HX_COMPILE_PARSE_LEXER_H

#include "base/interner.h"
#include "math/basis.h"

#define HX_MAX_TOKEN_BYTES 65536
#define HX_MAX_BRACKETS 256 /* open at once, in text that is skipped or kept */

typedef enum hx_token_kind {
    HX_TOKEN_END,
    HX_TOKEN_BAD,    /* the lexer stays on it, and any error there gives its flaw */
    HX_TOKEN_MARK,   /* one character of punctuation, or -> */
    HX_TOKEN_WORD,   /* ntt, f64 */
    HX_TOKEN_NUMBER, /* anything that starts as one: -1, 2.5e-3, 0x7F, 4x8xf32 */
    HX_TOKEN_STRING,
    HX_TOKEN_VALUE,  /* %x */
    HX_TOKEN_TYPE,   /* !x */
    HX_TOKEN_HASH,   /* #x */
    HX_TOKEN_SYMBOL, /* @x or @"x" */
    HX_TOKEN_BLOCK   /* ^x */
} hx_token_kind;

typedef struct hx_token {
    hx_token_kind kind;
    const char *at;
    size_t length;
} hx_token;

/* For "%.*s": as much of a token as a message has room for. */
#define HX_SHOWN(token) (int)HX_MIN((token).length, 64), (token).at

typedef struct hx_lexer {
    const char *call, *text;
    hx_token token;       /* the next one */
    const char *consumed; /* the end of the one before */
    const char *flaw;     /* of a bad token */
    hx_interner strings;  /* those that have been read, without their escapes */
} hx_lexer;

void hx_lexer_start(hx_lexer *lexer, const char *call, const char *text);
void hx_lexer_clear(hx_lexer *lexer);
void hx_advance(hx_lexer *lexer);

/* Puts the call, line and column before the error that was just raised. */
void hx_locate_error(const hx_lexer *lexer, const char *at);

#define hx_fail_at(lexer, at, ...) \
    (hx_set_error(HX_ERROR_ARGUMENT, __VA_ARGS__), hx_locate_error(lexer, at), HX_ERROR_ARGUMENT)

/* Fails at the next token. */
void hx_set_expected(const hx_lexer *lexer, const char *what);
#define hx_expected(lexer, what) (hx_set_expected(lexer, what), (hx_status)HX_ERROR_ARGUMENT)

bool hx_token_is(hx_token token, const char *spelling);

/* Both move past the next token if it is spelt so. */
bool hx_accept(hx_lexer *lexer, const char *spelling);
HX_CHECKED hx_status hx_expect(hx_lexer *lexer, const char *spelling);

/* Reads the items, separated by commas, between two brackets such as "()". */
typedef hx_status hx_item_reader(void *context);
HX_CHECKED hx_status hx_read_list(hx_lexer *lexer, const char brackets[2], hx_item_reader *read,
                                  void *context);

/* Moves past one token; or, from an opening bracket, past the one that closes it. */
HX_CHECKED hx_status hx_skip_group(hx_lexer *lexer);
HX_CHECKED hx_status hx_skip_location(hx_lexer *lexer); /* if there is one */

/* Each reads one literal, with the type that MLIR may write after a number. */
HX_CHECKED hx_status hx_read_integer(hx_lexer *lexer, int64_t least, int64_t most, int64_t *out);
HX_CHECKED hx_status hx_read_real(hx_lexer *lexer, double *out);
HX_CHECKED hx_status hx_read_string(hx_lexer *lexer, const char **out); /* the lexer owns it */
HX_CHECKED hx_status hx_read_symbol(hx_lexer *lexer, const char **out);
HX_CHECKED hx_status hx_read_primes(hx_lexer *lexer, hx_basis *out);
HX_CHECKED hx_status hx_read_identity(hx_lexer *lexer, uint64_t *out);

/* One of a list of words as in ir/syntax.h, bare or quoted. Gives its number. */
HX_CHECKED hx_status hx_read_choice(hx_lexer *lexer, const char *const *words, int *out);

/* From 1 to 16 hexadecimal digits. */
bool hx_scan_hexadecimal(const char *at, size_t length, uint64_t *out);

/* Moves `*at` past its decimal digits. False if there are none, or they exceed `most`. */
bool hx_scan_decimal(const char **at, uint64_t most, uint64_t *out);

#endif
