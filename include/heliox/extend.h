/* Adding operations, lowerings, implementations and passes. docs/extending.md is the guide.
 *
 * - A definition is copied, with its names. A name is up to 63 lower-case letters, digits and
 *   underscores, and starts with a letter; but for an attribute's, it may have hyphens too.
 * - Each callback is given its definition's `context`, on any thread. `release` may be NULL; it is
 *   called once, when nothing needs the definition any more. A call that fails does not call it.
 * - A callback fails by returning the status of hx_error_set, or of a call that failed. */
#ifndef HELIOX_EXTEND_H
#define HELIOX_EXTEND_H

#include <heliox/control.h>
#include <heliox/ir.h>

HX_BEGIN_DECLARATIONS

/* Sets this thread's error, and returns the code; HX_ERROR_ARGUMENT stands for one that is none. */
HX_API hx_status hx_error_set(hx_status code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* ---- Any operation, by its full name ---- */

/* An attribute's value, in the fields of its type. The others stay zero. */
typedef struct hx_setting {
    const char *name;
    int64_t integer; /* or the bits of an identity */
    double real;
    const char *word;
    const size_t *prime_ids; /* ascending */
    size_t prime_count;
} hx_setting;

typedef struct hx_call_options {
    size_t size;
    const hx_setting *attributes; /* all that the operation has, in any order */
    size_t attribute_count;
    const char *implementation; /* the default one, by default */

    /* For an added operation with regions: a circuit for each. It is called once, on symbols in the
     * operands' states, and with these keys and this context. */
    hx_circuit *const *regions;
    size_t region_count;
    const hx_keys *keys; /* none by default */
    void *context;
} hx_call_options;
#define HX_CALL_OPTIONS(...) HX_OPTIONS(hx_call_options, __VA_ARGS__)

/* Runs or records any operation but the library's own with regions. Each operand is an hx_value or
 * an hx_key, and so is each result. `operands` is not read when `count` is 0. */
HX_API HX_CHECKED hx_values *hx_call(hx_engine *engine, const char *operation,
                                     const void *const *operands, size_t count,
                                     const hx_call_options *options);

/* An operation's implementations, or its lowerings, in turn; then NULL. The built-in ones come
 * first, and then the others as they were added. */
HX_API const char *hx_implementation_name(const hx_engine *engine, const char *operation,
                                          size_t index);
HX_API const char *hx_lowering_name(const hx_engine *engine, const char *operation, size_t index);

/* An operand of the kind HX_TABLE, on the CPU. It copies the entries, which are HX_UINT64 and have
 * a row for each of these ascending prime ids. Unlike a tensor's, its shape is no batch shape. */
HX_API HX_CHECKED hx_value *hx_value_from_table(const hx_params *params, const size_t *prime_ids,
                                                size_t prime_count, const hx_tensor *entries);

/* ---- Sites: one use of an operation, as a callback sees it. A site lasts until the callback
 * returns, and what it gives is borrowed. ---- */

typedef struct hx_site hx_site;
typedef hx_status hx_site_callback(hx_site *site, void *context);

/* Operands are concrete in `execute`, in row-major order, and otherwise symbols. A key comes as a
 * value too, which hx_call takes. */
HX_API size_t hx_site_operand_count(const hx_site *site);
HX_API const hx_value *hx_site_operand(const hx_site *site, size_t index);
HX_API int64_t hx_site_integer(const hx_site *site, const char *attribute);
HX_API double hx_site_real(const hx_site *site, const char *attribute);
HX_API const hx_program *hx_site_region(const hx_site *site, size_t index);

/* A transform's constraints: NULL, or 0, while one is open. */
HX_API const char *hx_site_ntt_algorithm(const hx_site *site);
HX_API unsigned hx_site_ntt_width(const hx_site *site);

/* Not in a rule. It has no NTT schedule of its own. */
HX_API hx_engine *hx_site_engine(const hx_site *site);

/* How a result differs from an operand; zero is no change. */
typedef struct hx_changes {
    size_t size;
    unsigned components; /* of a ciphertext: 2 or 3 */
    unsigned deeper;     /* of a plaintext or ciphertext: how many depths down */
    double scale;        /* of those too */
    hx_domain domain;
    hx_form form;
    bool lazy; /* of a polynomial: its words may reach 2q - 1. This alone is never inherited. */
} hx_changes;
#define HX_CHANGES(...) HX_OPTIONS(hx_changes, __VA_ARGS__)

/* In a state rule: a result is like an operand, which is no key or table. It has the operands' key
 * set, and the batch shape that all of theirs broadcast to. */
HX_API HX_CHECKED hx_status hx_site_describe(hx_site *site, size_t result, size_t like,
                                             const hx_changes *changes);

/* Instead: a result has the type of a region's output. */
HX_API HX_CHECKED hx_status hx_site_describe_output(hx_site *site, size_t result, size_t region,
                                                    size_t output);

/* In a lowering, a replacement or `execute`: gives a result, which must be in the state that the
 * rule describes. */
HX_API HX_CHECKED hx_status hx_site_return(hx_site *site, size_t result, const hx_value *value);

/* In `execute`, instead: a result's words, in row-major order on the operands' device, to be filled
 * through hx_tensor_data. */
HX_API const hx_tensor *hx_site_words(hx_site *site, size_t result);

/* In `execute`: whether hx_site_words gives the first operand's own words for result 0. That needs
 * an implementation that says `in_place`, an in-place call, a result of the operand's shape, and
 * words that nothing else shares and that are not the caller's memory. If `execute` then fails,
 * the value keeps its state, with whatever words were left in it. */
HX_API bool hx_site_in_place(const hx_site *site);

/* In `select_ntt`: fills in constraints that are open; NULL and 0 leave one as it is. The algorithm
 * is a name, which need not be one of the library's. */
HX_API HX_CHECKED hx_status hx_site_select_ntt(hx_site *site, const char *algorithm,
                                               unsigned width);

/* In `require`, up to eight times: gives the next table, and the name of its material. One name
 * must mean one table. */
HX_API HX_CHECKED hx_status hx_site_require_table(hx_site *site, const char *name,
                                                  const hx_value *table);

/* In `select_ntt`, `require`, `prepare` and `execute`: the handle of a resource that the
 * implementation lists. */
HX_API void *hx_site_resource(const hx_site *site, const char *name);

/* In `execute`: what `prepare` made. */
HX_API void *hx_site_prepared(const hx_site *site);

/* In `execute`: runs one of the operation's regions, which is linked already. */
HX_API HX_CHECKED hx_values *hx_site_run_region(const hx_site *site, size_t region,
                                                const hx_value *const *inputs, size_t count);

/* ---- Editors: one run of a pass over a Program, or over one region of its control flow. Edit
 * operations in ascending order, each once at most. The others are kept. ---- */

typedef struct hx_editor hx_editor;

/* Borrowed. It is the Program from before the pass, which no edit changes. */
HX_API const hx_program *hx_editor_program(const hx_editor *editor);

/* NULL without an error if it was not given. A key without a value has "true". */
HX_API const char *hx_editor_option(const hx_editor *editor, const char *key);

/* Keeps an operation, with these choices in place of its own. "" opens a choice. */
HX_API HX_CHECKED hx_status hx_editor_assign(hx_editor *editor, size_t operation,
                                             const char *implementation, const char *lowering);

/* Nothing that stays may read its results. */
HX_API HX_CHECKED hx_status hx_editor_drop(hx_editor *editor, size_t operation);

/* Calls `write` at once, as a lowering is called. */
HX_API HX_CHECKED hx_status hx_editor_replace(hx_editor *editor, size_t operation,
                                              hx_site_callback *write, void *context);

/* For a replacement: the symbol that now stands for a value from before its operation. */
HX_API HX_CHECKED hx_value *hx_editor_symbol(hx_editor *editor, hx_id id);

/* For the pass's report. A decision counts one, and like ones merge. */
HX_API HX_CHECKED hx_status hx_editor_count(hx_editor *editor, const char *counter, size_t amount);
HX_API HX_CHECKED hx_status hx_editor_decide(hx_editor *editor, const char *counter,
                                             const char *decision);

/* ---- Extensions ---- */

/* A growing set of definitions, for one thread at a time. A second definition under one name is
 * refused, and so is one under a built-in name. */
typedef struct hx_extensions hx_extensions;

/* An engine takes it among its options; see hx_engine_options. */
HX_API HX_CHECKED hx_extensions *hx_extensions_create(void);

typedef struct hx_operation_definition {
    size_t size;
    const char *name;        /* "dialect.operation", in a dialect that is not the library's */
    const hx_kind *operands; /* one to three */
    size_t operand_count;
    bool variadic;       /* the last comes once or more */
    bool table_optional; /* or the last, but not the only one, is any number of HX_TABLEs */
    size_t result_count; /* 1 by default; up to 1,024 */

    /* Up to two, with neither of those flags. The values that its regions use from outside, such as
     * keys, follow its operands as further ones, and a recorded region takes them all. */
    size_t region_count;

    const char *const *integers; /* attributes' names, up to a NULL; four in all */
    const char *const *reals;    /* likewise */
    hx_effects effects;          /* unknown, pure or random; it has its regions' too */
    hx_site_callback *rule;      /* checks the operands, and describes each result; pure */
    hx_reads (*reads)(const hx_site *site, size_t result, size_t operand, hx_axis axis,
                      void *context); /* unknown by default */
    void *context;
    void (*release)(void *context);
} hx_operation_definition;
#define HX_OPERATION(...) HX_OPTIONS(hx_operation_definition, __VA_ARGS__)

/* The constants and keys that `write` uses become materials of the Program. Within a region, they
 * become further operands of its operation too. The same holds for an editor's replacement. */
typedef struct hx_lowering_definition {
    size_t size;
    const char *operation; /* built in, or added before */
    const char *name;
    bool is_default;         /* one at most for an operation; its only lowering need not say so */
    hx_site_callback *write; /* a circuit over the operands, which returns each result */
    void *context;
    void (*release)(void *context);
} hx_lowering_definition;
#define HX_LOWERING(...) HX_OPTIONS(hx_lowering_definition, __VA_ARGS__)

typedef struct hx_implementation_definition {
    size_t size;
    const char *operation; /* built in, or added before */
    const char *name;
    hx_site_callback *execute; /* fills or returns each result; a failure is never retried */
    bool any_device;           /* by default it is refused operands on a GPU */
    bool trusted;              /* by default the words that it fills are checked to be in range */
    bool in_place; /* it can write result 0 over its first operand; see hx_site_in_place */
    const char *const *resources; /* the handles that it needs, by name, up to a NULL */

    /* Optional, for a transform: completes its NTT constraints, or fails to refuse them. `device`
     * is the option of `select-ntt`, or NULL. `assign-ntt` and each preparation ask too, and heed
     * only a refusal. Without it, the implementation takes no constraints. */
    hx_status (*select_ntt)(hx_site *site, const char *device, void *context);

    /* Optional, where the operation's tables may be left out, as a transform's may: declares those
     * that it reads. `execute` then always has tables of those shapes, which are these unless the
     * call has its own. It sees the operands as `prepare` does. */
    hx_site_callback *require;

    /* Optional. What it makes serves all calls with these attributes and layouts, so its operands
     * show no scale, batch shape or key set. Threads share it, until it goes to `discard`. That
     * happens when the engine's cache starts again, and when the engine is being destroyed. */
    hx_status (*prepare)(hx_site *site, void **prepared, void *context);
    void (*discard)(void *prepared, void *context);

    /* Optional, for fusion.region: how many of the operations [first, end) it takes as one body,
     * counted from the first. `fuse` asks those that its option names, or else the default one. */
    size_t (*match_fusion)(const hx_program *program, size_t first, size_t end, void *context);

    void *context;
    void (*release)(void *context);
} hx_implementation_definition;
#define HX_IMPLEMENTATION(...) HX_OPTIONS(hx_implementation_definition, __VA_ARGS__)

typedef struct hx_pass_definition {
    size_t size;
    const char *name;
    const char *const *options; /* up to four keys, and a NULL */
    hx_status (*run)(hx_editor *editor, void *context);
    void *context;
    void (*release)(void *context);
} hx_pass_definition;
#define HX_PASS(...) HX_OPTIONS(hx_pass_definition, __VA_ARGS__)

HX_API HX_CHECKED hx_status hx_extensions_add_operation(hx_extensions *extensions,
                                                        const hx_operation_definition *definition);
HX_API HX_CHECKED hx_status hx_extensions_add_lowering(hx_extensions *extensions,
                                                       const hx_lowering_definition *definition);
HX_API HX_CHECKED hx_status hx_extensions_add_implementation(
    hx_extensions *extensions, const hx_implementation_definition *definition);
HX_API HX_CHECKED hx_status hx_extensions_add_pass(hx_extensions *extensions,
                                                   const hx_pass_definition *definition);

/* Makes one of an operation's implementations its default, before any built-in default. Without a
 * default, a call that names none needs the operation to have exactly one. */
HX_API HX_CHECKED hx_status hx_extensions_assign(hx_extensions *extensions, const char *operation,
                                                 const char *implementation);

/* Binds a resource: any handle but NULL. Linking names all that are needed and unbound. */
HX_API HX_CHECKED hx_status hx_extensions_bind(hx_extensions *extensions, const char *name,
                                               void *handle, void (*release)(void *handle));

HX_END_DECLARATIONS
#endif
