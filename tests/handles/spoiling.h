/* Makes a public call with each pointer argument, in turn, NULL, of the wrong type, or of the size
 * that it has in another release. */
#ifndef TESTS_HANDLES_SPOILING_H
#define TESTS_HANDLES_SPOILING_H

#include "options_types.h"
#include "support/functions.h"
#include "support/party.h"

/* Good operands, which last from a group's set-up to its teardown. */
extern party p;
extern hx_device *cpu;
extern hx_tensor *message;
extern hx_value *plain, *x, *product, *coefficients;
extern hx_key *rotation;
extern hx_text *text;
int make_operands(void **state);
int free_operands(void **state);

/* These mark an argument that is an object, and any other pointer. */
void *handle(const void *good);
#define pointer(...) sized_pointer(__VA_ARGS__, PREFIXED_SIZE(__VA_ARGS__))

/* Around either, for a field of some options: there NULL must be taken as the default. */
void *optional(void *marked);

/* A size-prefixed struct is also passed as the headers of other releases would make it. */
void *sized_pointer(const void *good, size_t prefixed_size);
#define SIZE_CASES(type) type * : sizeof(type), const type * : sizeof(type),
#define PREFIXED_SIZE(...) \
    _Generic((__VA_ARGS__), EACH_OPTIONS_TYPE(SIZE_CASES) SIZE_CASES(hx_transport) default : 0)

bool is_spoiled(void); /* any argument of this attempt so far */

/* For the macros below. */
void start_attempts(void);
bool next_attempt(void);
void judge(bool failed, const char *call);
bool is_no_object(const void *object);
bool is_the_error(hx_status status);

#define check_call(failed, call)            \
    for (start_attempts(); next_attempt();) \
    judge(failed, call)

#define check_maker(call) check_call(is_no_object(call), #call)
#define check_status(call) check_call(is_the_error(call), #call)

/* The operands are chosen so that every good answer is other than 0. */
#define check_query(call) check_call((call) == 0, #call)

#define LIST(...) ((const hx_value *[]){__VA_ARGS__})

#endif
