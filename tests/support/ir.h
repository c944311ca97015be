/* Tests that are IR text in, IR text out. docs/ir.md has the form; an operation's types may be left
 * out, and so may the parameters:
 *
 *     HX_AUTO hx_compilation *done = assert_rewrites(
 *         engine, "eliminate-dead",
 *         PROGRAM("^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'(%x)"),
 *         PROGRAM("^bb0(%x: !fresh): 'heliox.yield'(%x)"));
 *     assert_int_equal(counted(done, "operations-after"), 0);
 *
 * These helpers read each ' as ", and define some aliases on the text's first line:
 *
 *     !fresh, !deeper   2-component ciphertexts at depths 0 and 1, as operations leave them
 *     !plain            a plaintext at depth 0, in NTT/Montgomery form
 *     !relin, !left, !right, !conjugation    keys; the rotations are those of party.h */
#ifndef TESTS_SUPPORT_IR_H
#define TESTS_SUPPORT_IR_H

#include "support/check.h"

#define PROGRAM(block) "'heliox.program'() ({ " block " })\n"
#define FUNCTION(name, block) "'heliox.function'() ({ " block " }) {sym_name = '" name "'}\n"

/* The text as the parser is given it. */
hx_text *ir_text(const char *text);

/* The first gives NULL where the second fails the test. */
hx_program *try_ir(hx_engine *engine, const char *text);
hx_program *parse_ir(hx_engine *engine, const char *text);

/* Runs a pipeline on a text, keeping its stages. */
hx_compilation *run_passes(hx_engine *engine, const char *passes, const char *text);

/* The Program prints as the expected text does once parsed, but for the order of its materials.
 * Shows both otherwise. */
#define assert_ir(engine, program, expected) check_ir(engine, program, expected, __FILE__, __LINE__)

/* run_passes, then assert_ir. Gives the compilation, for the caller to release. */
#define assert_rewrites(engine, passes, text, expected) \
    check_rewrite(engine, passes, text, expected, __FILE__, __LINE__)

#define assert_unchanged(engine, passes, text) \
    hx_release(assert_rewrites(engine, passes, text, text))

/* A counter's sum over all the passes. */
size_t counted(const hx_compilation *compilation, const char *counter);

/* Whether some pass's decisions contain this text. */
bool decided(const hx_compilation *compilation, const char *text);

/* How often an operation's name is in the printed Program, regions and functions included. */
size_t count_operations(const hx_program *program, const char *name);

/* Prints and parses, and checks that the result prints the same. Its materials are unbound. */
hx_program *reparsed(hx_engine *engine, const hx_program *program);

void check_ir(hx_engine *engine, const hx_program *program, const char *expected, const char *file,
              int line);
hx_compilation *check_rewrite(hx_engine *engine, const char *passes, const char *text,
                              const char *expected, const char *file, int line);

#endif
