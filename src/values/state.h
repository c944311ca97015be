/* What gives words their meaning. In a Program, a state is a value's type. */
#ifndef HX_VALUES_STATE_H
#define HX_VALUES_STATE_H

#include "params/params.h"

#include <heliox/values.h>

#define HX_WORD_AXES 3 /* after the batch axes: component, row and word */
#define HX_MAX_BATCH_RANK (HX_MAX_RANK - HX_WORD_AXES)
#define HX_MAX_TENSOR_RANK                                                 \
    (HX_MAX_BATCH_RANK + 1) /* an ordinary tensor may add an axis of slots \
                             */

typedef struct hx_batch {
    size_t rank;
    size_t shape[HX_MAX_TENSOR_RANK]; /* 0 past the rank */
} hx_batch;

/* Only a plaintext's or ciphertext's depth can be unknown, and its primes with it. */
enum {
    HX_UNKNOWN_DEPTH = 1,
    HX_UNKNOWN_DOMAIN = 2,
    HX_UNKNOWN_FORM = 4,
    HX_UNKNOWN_COMPONENTS = 8,
    HX_UNKNOWN_BATCH = 16
};

/* Each sample of a batch has its own such tensor; axis 0 is the rows of a table. */
enum {
    HX_BY_SAMPLE = 1,
    HX_BY_ROW = 2
};

/* Whose twiddles a table holds. Each forward layout is followed by its inverse. */
typedef enum hx_table_layout {
    HX_NO_LAYOUT = 0, /* it is not a transform's */
    HX_INDEXED_LAYOUT = 1,
    HX_COMPACT_LAYOUT = 3,
    HX_RADIX4_LAYOUT = 5,
    HX_RADIX8_LAYOUT = 7,
    HX_RADIX16_LAYOUT = 9,
    HX_TABLE_LAYOUTS = 11
} hx_table_layout;

static inline bool hx_is_inverse_layout(hx_table_layout layout)
{
    return layout % 2 == 0;
}

/* Compared and interned as bytes: it has no padding, and fields that do not apply are zero. */
typedef struct hx_state {
    /* The layout: what the words of a result depend on. */
    hx_kind kind;
    hx_domain domain;
    hx_form form;
    uint32_t components; /* of a table: its 64-bit entries for each prime */
    uint32_t depth;
    union {
        int32_t step;           /* of a rotation key, as hx_normal_step gives it */
        hx_table_layout layout; /* of a table */
        uint32_t varies;        /* of a tensor in a semantic Program: HX_BY_SAMPLE, HX_BY_ROW */
    };
    uint32_t log_gap; /* of a compressed plaintext: the NTT repeats each stored word 2^log_gap
                       * times, and the coefficients have zeros between them */
    uint32_t lazy;    /* of a polynomial: 1 if its words are below 2q, and not canonical */
    hx_dtype dtype;   /* of an ordinary tensor, whose shape is `batch` */
    uint32_t unknown; /* of a type: the facts that it lacks */
    hx_basis primes;
    union {
        uint8_t digit_of[HX_MAX_PRIMES]; /* of a key-switching key: 1 + its digit, or 0 for P */
        char spelling[HX_MAX_PRIMES];    /* of an opaque type */
    };

    /* Facts that are checked and passed on. Zero is unknown, and agrees with anything. */
    double scale;
    uint64_t params;
    uint64_t key_set;
    uint64_t target_key_set; /* of a switching key */

    hx_batch batch;
} hx_state;

#define HX_LAYOUT_BYTES offsetof(hx_state, scale)

const char *hx_kind_name(hx_kind kind);       /* "ciphertext" */
const char *hx_domain_name(hx_domain domain); /* "NTT" or "coefficient" */
const char *hx_form_name(hx_form form);       /* "Montgomery" or "standard" */

/* Whether it is described by a dtype and a shape, and has no words. */
static inline bool hx_is_tensor(hx_kind kind)
{
    return kind == HX_TENSOR || kind == HX_SECRET_TENSOR;
}

/* It has no say in where an operation runs. */
static inline bool hx_is_scalar(const hx_state *state)
{
    return state->kind == HX_TENSOR && state->batch.rank == 0 && !state->unknown;
}

/* A count, an index or a condition. */
static inline bool hx_is_host_scalar(const hx_state *state)
{
    return hx_is_scalar(state) && state->dtype == HX_INT64;
}

static inline bool hx_is_key(hx_kind kind)
{
    return kind >= HX_SECRET_KEY && kind <= HX_RAISING_KEY;
}

/* Whether it has digits: any key but a secret, public or raising one. */
static inline bool hx_switches_keys(hx_kind kind)
{
    return kind >= HX_RELINEARIZATION_KEY && kind <= HX_SWITCHING_KEY;
}

/* Whether an hx_keys holds it, by its kind and step. */
static inline bool hx_is_evaluation_key(hx_kind kind)
{
    return (hx_switches_keys(kind) && kind != HX_SWITCHING_KEY) || kind == HX_RAISING_KEY;
}

/* A raising key holds a pair that leads to the temporary secret, and then one that leads back. */
#define HX_RAISING_KEY_COMPONENTS 4

/* A key-switching key's own digits, counted from 0, and its own P. */
static inline unsigned hx_key_digit_count(const hx_state *key)
{
    return key->components / 2;
}
hx_basis hx_key_digit(const hx_state *key, unsigned digit);
hx_basis hx_key_special(const hx_state *key);

/* The automorphism that goes with a key: 5^step, -1 for conjugation, and otherwise 1. */
uint32_t hx_key_element(const hx_params *params, const hx_state *key);

/* The key's digits that hold one of these primes, by number. Returns how many. */
unsigned hx_key_digits_over(const hx_state *key, hx_basis primes, unsigned numbers[HX_MAX_DIGITS]);

/* The primes of a value's depth. A compressed plaintext that has any row of P has them all, which
 * only ckks.sum_rotated_products reads. */
static inline hx_basis hx_primes_due(const hx_params *params, const hx_state *state)
{
    bool extended = state->kind == HX_COMPRESSED_PLAINTEXT &&
                    !hx_basis_disjoint(state->primes, params->special);
    return hx_basis_union(params->levels[state->depth].primes,
                          extended ? params->special : HX_NO_PRIMES);
}

/* What is wrong with the state of a value or key under these parameters, or NULL. */
const char *hx_state_flaw(const hx_params *params, const hx_state *state);

hx_batch hx_batch_of(const size_t *shape, size_t rank); /* rank <= HX_MAX_TENSOR_RANK */
size_t hx_batch_size(const hx_batch *batch);
bool hx_batch_equal(const hx_batch *a, const hx_batch *b);

/* Widens `batch` to its broadcast with `other`, by NumPy's rule. False if there is none. */
bool hx_batch_broadcast(hx_batch *batch, const hx_batch *other);

/* Such as "[4, 2]", for a message: `hx_batch_text(&batch).chars`. */
typedef struct hx_batch_string {
    char chars[HX_MAX_TENSOR_RANK * sizeof "18446744073709551615, " + sizeof "[]"];
} hx_batch_string;
hx_batch_string hx_batch_text(const hx_batch *batch);

/* The same for the state of a value: "a 2-component ciphertext at depth 1 ...". */
typedef struct hx_state_string {
    char chars[HX_MESSAGE_BYTES / 4];
} hx_state_string;
hx_state_string hx_state_text(const hx_state *state);

#endif
