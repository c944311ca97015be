/* A Program: operations in SSA form, over values numbered as they are defined. Every operation is
 * checked by its state rule as it is added, so a Program is valid at all times. Passes do not edit
 * one; they build another. */
#ifndef HX_IR_PROGRAM_H
#define HX_IR_PROGRAM_H

#include "base/arena.h"
#include "base/interner.h"
#include "ir/operation.h"
#include "values/value.h"

typedef struct hx_op {
    const hx_op_def *def;
    const hx_id *operands;
    size_t operand_count;
    const hx_attribute *attributes;

    /* A region reads only its own inputs, and has no materials. One that several operations share
     * is a function. */
    const hx_program *regions[HX_MAX_REGIONS];
    const hx_unknown_op *unknown; /* of hx_op_unknown */

    /* Choices that the caller or a pass has made, which later passes and linking respect. Each is
     * NULL or 0 while it is open. */
    const char *implementation;
    const char *lowering;
    const char *ntt_algorithm; /* for its transforms */
    unsigned ntt_width;

    const char *origin; /* what its author wrote, for messages; or NULL. It is not printed. */

    hx_id first_result; /* its results are consecutive */
    uint32_t result_count;
} hx_op;

/* A named value that is bound apart from the operations. */
typedef struct hx_material {
    hx_id id;
    const char *name;
    const hx_value *value; /* NULL while unbound; an evaluation key comes with each run */
} hx_material;

typedef HX_ARRAY(hx_id) hx_ids;

/* Where a Program stands while bodies of control flow are recorded; see engine/capture.h. Nothing
 * in it is owned. */
typedef struct hx_recording {
    hx_program *open_body;      /* which takes the operations on this Program's symbols meanwhile */
    hx_program *enclosing;      /* of a body that is open */
    struct hx_imports *imports; /* likewise */
    bool has_ended;
} hx_recording;

struct hx_program {
    hx_object object;
    const hx_params *params;
    hx_interner types;
    HX_ARRAY(const hx_state *) values; /* each one's type; equal types have one address */
    HX_ARRAY(hx_op) ops;
    hx_arena arguments; /* their operands and attributes */
    hx_ids inputs, outputs;
    HX_ARRAY(hx_material) materials;
    hx_interner material_names; /* in step with `materials` */
    hx_interner
        captured; /* a type and some words, for each material that has no name of the caller's */
    HX_ARRAY(uint32_t) captured_materials; /* in step with that */
    hx_interner texts;                     /* of the operations, and their attributes' data */
    const char *name;                      /* of a function, among the texts; else NULL */
    unsigned nesting;                      /* of the regions in it */
    hx_effects effects;   /* of all its operations; unknown if they have several kinds */
    bool changes_key_set; /* one of its operations does */
    bool communicates;    /* one of them is a collective, or has one in a region */
    bool constrains_ntt;  /* one of them has an NTT constraint, or an optional table */
    hx_recording recording;
    /* While a pass builds this one: the Program that it reads, whose materials' names are taken. */
    const hx_program *predecessor;
    HX_ARRAY(hx_program *) functions; /* recorded at any level, for later calls to share */
};

extern const hx_class hx_program_class;

/* Fails for a semantic Program. */
bool hx_check_has_params(const char *call, const hx_program *program);

static inline const hx_state *hx_type_of(const hx_program *program, hx_id id)
{
    return program->values.items[id];
}

static inline const char *hx_op_name(const hx_op *op)
{
    return op->unknown ? op->unknown->name : op->def->name;
}

/* What the operation's definition says, or what its regions do. Passes ask these. */
hx_effects hx_op_effects(const hx_op *op);
bool hx_op_changes_key_set(const hx_op *op);

static inline bool hx_may_transfer(hx_effects effects)
{
    return effects != HX_PURE && effects != HX_RANDOM;
}

/* Whether two Programs without materials have the same name, types and operations. */
bool hx_same_body(const hx_program *a, const hx_program *b);

/* Calls that add something return HX_NONE on failure, or when given HX_NONE. Types do not keep a
 * key set, so that one Program serves many. */

/* The Program's own copy of a type; NULL on failure. */
const hx_state *hx_intern_type(hx_program *program, const hx_state *state);

/* A value that the caller goes on to define. */
hx_id hx_add_value(hx_program *program, const hx_state *type);

hx_id hx_add_input(hx_program *program, const hx_state *type);
HX_CHECKED hx_status hx_add_output(hx_program *program, hx_id id);

/* Its number among the materials; HX_NONE, without an error, if there is none. */
uint32_t hx_find_material(const hx_program *program, const char *name);

/* The material of this name, which if it is there already must have this type. `value` may be NULL.
 */
hx_id hx_add_material(hx_program *program, const char *name, const hx_state *type,
                      const hx_value *value);

/* Whether a caller's name for a material or a function is one that any text can hold. */
#define HX_MAX_NAME 100
bool hx_check_name(const char *call, const char *name);

/* The number of the material of this name, if a caller may bind `value` to it or that is NULL;
 * otherwise HX_NONE, with an error. */
uint32_t hx_material_for(const char *call, const hx_program *program, const char *name,
                         const hx_value *value);

/* A material under an invented name, the same each time. `bound` is NULL for an evaluation key. */
hx_id hx_add_unnamed_material(hx_program *program, const hx_state *type, const hx_value *bound);

/* Such a material for a concrete value, or for an evaluation key like it. */
hx_id hx_capture_material(hx_program *program, const hx_value *value);

/* Both copy their arguments, and return the first result. `op`'s own results are not read. */
hx_id hx_add_op(hx_program *program, const hx_op *op);
hx_id hx_apply(hx_program *program, const hx_op_def *def, const hx_id *operands, size_t count,
               const hx_attribute *attributes);

/* Adds an operation of another Program. `ids` is by value of that one: it has the operands' ids
 * here, and gets the results'. */
HX_CHECKED hx_status hx_add_copy(hx_program *program, const hx_op *op, hx_id *ids);

/* Adds the operation's recipe in its place, and gives the ids of its results. */
HX_CHECKED hx_status hx_add_recipe(hx_program *program, const hx_op *op, hx_id *results);

/* The operation as its rules see it, on operands in these states, which it borrows. */
hx_invocation hx_invocation_of(const hx_params *params, const hx_op *op,
                               const hx_state *const *states);

/* The operation alone in a Program, without its choices, and as its recipe if it has one. */
HX_CHECKED hx_program *hx_isolate(const hx_invocation *call);

/* An operation as an invocation, with its results' states. */
typedef struct hx_inference {
    hx_invocation call;
    hx_state *results;
    size_t result_count;
} hx_inference;

/* On the types of the operands in a Program, or on the states of values that stand for them. */
HX_CHECKED hx_status hx_infer_op(const hx_program *program, const hx_op *op, hx_inference *out);
HX_CHECKED hx_status hx_infer_values(const hx_params *params, const hx_op *op,
                                     const hx_value *const *operands, hx_inference *out);
void hx_inference_clear(hx_inference *inference);

/* Checks that the values written in place of an operation's results have their types. */
HX_CHECKED hx_status hx_check_stand_ins(hx_program *program, const hx_inference *inferred,
                                        const hx_id *results);

/* For each value, the index of the last operation that reads it: the number of operations for an
 * output, and HX_NONE for a value that nothing reads. Free with hx_free. */
HX_CHECKED uint32_t *hx_last_readers(const hx_program *program);

#endif
