/* What an operation definition is. One row of the catalogue serves Eager, capture, the printer and
 * every pass. */
#ifndef HX_IR_OPERATION_H
#define HX_IR_OPERATION_H

#include "ir/dependency.h"
#include "values/state.h"

#include <heliox/ir.h>

#define HX_MAX_OPERAND_KINDS 3
#define HX_MAX_ATTRIBUTES 4
#define HX_MAX_REGIONS 2
#define HX_MAX_NESTING 32 /* of regions */

typedef struct hx_dense {
    hx_batch shape;
    double numbers[]; /* row-major */
} hx_dense;

/* Compared as bytes, so make one with hx_integer and its kin, which zero the rest. */
typedef union hx_attribute {
    hx_basis primes;
    int64_t integer;
    double real;
    uint64_t identity;
    char word[sizeof(hx_basis)];

    /* Data that lie elsewhere. A Program keeps one copy of each, so within it equal data have equal
     * bytes here. */
    struct {
        union {
            const void *data;
            const char *string; /* or several, each with its NUL */
            const hx_batch *shape;
            const hx_dense *dense;
        };
        size_t bytes;
    };
} hx_attribute;

typedef struct hx_attribute_def {
    const char *name;
    hx_attribute_type type;
    bool per_call;            /* nothing that an implementation prepares depends on it */
    const char *const *names; /* of an integer: how it is written, as in ir/syntax.h; or NULL */
} hx_attribute_def;

typedef struct hx_op_def hx_op_def;

/* An operation without a definition. */
typedef struct hx_unknown_op {
    const char *name;
    const char *attributes; /* the text between the braces; "" for none */
    const hx_state *const *results;
    size_t result_count;
} hx_unknown_op;

/* One use of an operation, as its state rule sees it. */
typedef struct hx_invocation {
    const hx_op_def *def;
    const hx_params *params;
    const hx_state *const *operands;
    size_t operand_count;
    const hx_attribute *attributes;            /* as many as the definition has */
    const hx_program *regions[HX_MAX_REGIONS]; /* NULL past the last */
    const hx_unknown_op *unknown;              /* of hx_op_unknown */
    const char *implementation; /* the name of one that the caller asks for; else NULL */
    const char *ntt_algorithm;  /* constraints, as in hx_op */
    unsigned ntt_width;
    bool coarse; /* a key switch's recipe is to stop at rns.mod_up and its kin */
} hx_invocation;

/* Checks the operands' states and gives the results'. Pure. The results come zeroed but for what
 * they inherit: parameters, key set and the broadcast batch shape. */
typedef hx_status hx_state_rule(const hx_invocation *call, hx_state *results);

/* Writes the operation into `program` as `rns` and `ntt` operations. `states` are the results'.
 * A failure leaves HX_NONE in a result. */
typedef void hx_recipe(hx_program *program, const hx_invocation *call, const hx_id *operands,
                       const hx_state *states, hx_id *results);

#define HX_KIND(kind) (1U << (kind))

struct hx_op_def {
    const char *name; /* dialect.operation */
    const char *summary;
    unsigned operands[HX_MAX_OPERAND_KINDS]; /* sets of HX_KIND; the list ends at the first 0 */
    unsigned repeats;    /* how many of the last operands come, as a group, once or more */
    bool table_optional; /* its last operand is a table, of which a call has any number */
    size_t (*result_count)(const hx_invocation *call); /* NULL for 1; may be given any operands */
    hx_attribute_def attributes[HX_MAX_ATTRIBUTES];
    hx_effects effects;
    bool on_host;          /* it handles secrets or messages, so its operands are brought there */
    bool scale_sets_words; /* else the words depend only on the operands' layouts */
    bool changes_key_set;  /* it makes or applies a switching key */
    bool without_params;   /* it may stand in a Program that has none */
    unsigned region_count; /* of one from outside: further operands, of any kind, are for those */

    /* Its rule checks the operands' kinds and number itself, and its results inherit only the
     * parameters. */
    bool own_signature;

    const void *owner;              /* of a definition from outside: the object that holds it */
    hx_dependency_rule *dependency; /* NULL for unknown */
    hx_state_rule *infer;
    hx_recipe *recipe; /* may be NULL */
};

hx_attribute hx_integer(int64_t integer);
hx_attribute hx_real(double real);
hx_attribute hx_primes(hx_basis primes);
hx_attribute hx_identity(uint64_t identity);
hx_attribute hx_word(const char *word); /* cut to fit, with its NUL */
hx_attribute hx_borrowed(const void *data, size_t bytes);
hx_attribute hx_dense_attribute(const hx_dense *dense); /* borrowed too */

/* With a copy of the numbers, or with zeros for NULL. Free with hx_free. */
HX_CHECKED hx_dense *hx_dense_create(const hx_batch *shape, const double *numbers);

static inline bool hx_lies_elsewhere(hx_attribute_type type)
{
    return type >= HX_STRING;
}

/* The name without its dialect, as messages give it. */
const char *hx_op_short_name(const hx_op_def *def);
bool hx_op_in_dialect(const hx_op_def *def, const char *dialect);
size_t hx_op_attribute_count(const hx_op_def *def);
size_t hx_result_count(const hx_invocation *call);

/* The kinds of operand that its definition lists. */
size_t hx_listed_operands(const hx_op_def *def);

/* How many of so many operands, at their end, are optional tables. */
size_t hx_table_count(const hx_op_def *def, size_t operand_count);

/* The index of a caller's attribute, which must be of this type unless that is 0; or HX_NONE. */
size_t hx_find_attribute(const char *call, const hx_op_def *def, const char *name,
                         hx_attribute_type type);

/* Checks the signature and what all operands must share, then applies the state rule. */
HX_CHECKED hx_status hx_infer(const hx_invocation *call, hx_state *results);

#define HX_NTT_TABLE_OPERAND 1

/* Whether an hx_op or hx_invocation limits the choice of an NTT schedule, as a table does too. */
#define hx_constrains_ntt(op)                                                    \
    ((op)->ntt_algorithm || (op)->ntt_width ||                                   \
     ((op)->def->table_optional && (op)->operand_count > HX_NTT_TABLE_OPERAND && \
      hx_op_in_dialect((op)->def, "ntt")))

/* For state rules: fails with the operation's name before the message. */
#define hx_refuse(call, code, format, ...) \
    hx_fail(code, "%s: " format, hx_op_short_name((call)->def), __VA_ARGS__)

#endif
