/* One engine for a test program, and Programs that between them use every part of the text. */
#ifndef TESTS_IR_SAMPLES_H
#define TESTS_IR_SAMPLES_H

#include "support/ir.h"
#include "support/party.h"

#include "ir/program.h"

#include <string.h>

static party p;

static inline int start_party(void **state)
{
    (void)state;
    p = party_of_config(&exchanging_32);
    return 0;
}

static inline int end_party(void **state)
{
    (void)state;
    party_free(&p);
    return 0;
}

static const char circuit_sample[] =
    PROGRAM("^bb0(%x: !fresh, %w: !plain):\n"
            "%relin = 'heliox.material'() {name = 'relinearization'} : () -> !relin\n"
            "%left = 'heliox.material'() {name = 'left'} : () -> !left\n"
            "%right = 'heliox.material'() {name = 'right'} : () -> !right\n"
            "%r:2 = 'ckks.rotate'(%x, %left, %right)\n"
            "%sum = 'ckks.add_plain'(%r#0, %w)\n"
            "%moved = 'ckks.add_scalar'(%sum) {imaginary = -1.0e-3, real = 0.1}\n"
            "%product = 'ckks.multiply'(%moved, %r#1)\n"
            "%linear = 'ckks.relinearize'(%product, %relin)\n"
            "%lower = 'ckks.rescale'(%linear) : (!ckks.ciphertext<>) -> !deeper\n"
            "%y = 'ckks.convert'(%lower) {domain = 'coefficient', form = 'standard'}\n"
            "'heliox.yield'(%y, %r#1)\n");

static const char control_sample[] =
    FUNCTION("flip", "^bb0(%x: !fresh): %y = 'ckks.negate'(%x) 'heliox.yield'(%y)") //
    FUNCTION("two \\22flips\\22", "^bb0(%x: !fresh):\n"                             //
                                  "%y = 'control.call'(%x) {callee = @flip}\n"      //
                                  "%z = 'control.call'(%y) {callee = @flip}\n"      //
                                  "'heliox.yield'(%z)")                             //
    PROGRAM("^bb0(%n: tensor<i64>, %x: !fresh, %t: tensor<4x8xf32>, %s: !semantic.secret<4x8>):\n"
            "%y = 'control.for'(%n, %x) ({\n"
            "^bb0(%i: tensor<i64>, %x: !fresh):\n"
            "  %a, %b = 'control.if'(%i, %x) ({\n"
            "  ^bb0(%x: !fresh):\n"
            "    %y = 'control.call'(%x) {callee = @'two \\22flips\\22'} 'heliox.yield'(%y, %x)\n"
            "  }, {\n"
            "  ^bb0(%x: !fresh): %y = 'ckks.add'(%x, %x) 'heliox.yield'(%y, %y)\n"
            "  })\n"
            "  'heliox.yield'(%a)\n"
            "})\n"
            "%z = 'control.if'(%n, %y) {callee = [@flip, @flip]}\n"
            "%far = 'control.transfer'(%z) {device = 'cpu:portable'}\n"
            "%huge = 'tensor.constant'() {dtype = 'float64', value = 0x7FF0000000000000 : f64}\n"
            "%third = 'tensor.constant'() {dtype = 'float32', value = 0.3333333333333333}\n"
            "%least = 'tensor.integer'() {value = -9223372036854775808}\n"
            "%u = 'tensor.multiply'(%t, %third)\n"
            "%v = 'semantic.roll'(%s) {axis = -1, shift = -3}\n"
            "'heliox.yield'(%far, %huge, %least, %u, %v)\n");

static const char polynomial_sample[] = PROGRAM(
    "^bb0(%a: !rns.polynomial<primes = '0-2,5', domain = ntt, form = montgomery, lazy = true>):\n"
    "%e = 'rns.sample'() {distribution = 'gaussian', primes = '0-2,5'}\n"
    "%m = 'rns.to_montgomery'(%e)\n"
    "%f = 'ntt.forward'(%m) {implementation = 'a', lowering = 'b', ntt_algorithm = 'c', "
    "ntt_width = 8}\n"
    "%g = 'rns.add'(%a, %f)\n"
    "%h = 'rns.scale'(%g) {integer = 1.0e30, times = '', over = '5'}\n"
    "%s = 'ckks.secret_key'() {key_set = 'fedcba9876543210'}\n"
    "%k = 'ckks.evaluation_key'(%s) {kind = 'rotation_key', step = 5, depth = 1}\n"
    "'heliox.yield'(%h, %k)\n");

static const char unknown_sample[] = "#map = affine_map<(d0) -> (d0 + 1)> // a comment\n" //
    PROGRAM("^bb0(%x: !ckks.ciphertext<>, %y: !ckks.ciphertext<depth = 1, batch = ?>,\n"
            "     %c: !ckks.compressed_plaintext<gap = 4, scale = 1024.5, batch = [2, 3]>,\n"
            "     %o: !other.thing<1, [2]>, %t: tensor<*xf64>, %d: tensor<?x2xf64>):\n"
            "%m = 'heliox.material'() {name = 'a\\22}\\0A\\\\ // \\C3\\A9'} :\n"
            "     () -> !rns.table<primes = '1-2', columns = 3>\n"
            "%sum = 'ckks.add'(%x, %y)\n"
            "%a, %b = 'other.mix'(%sum, %o) ({\n"
            "^bb0(%i: i8): 'other.end'(%i) : (i8) -> ()\n"
            "}, {\n"
            "^bb0(%z: !fresh): %n = 'ckks.negate'(%z) 'heliox.yield'(%n)\n"
            "}) {flag, list = [1, 'a}'], map = #map} :\n"
            "   (!ckks.ciphertext<batch = ?>, !other.thing<1, [2]>) -> (!fresh, index)\n"
            "'other.log'(%b)\n"
            "'heliox.yield'(%a, %c, %m)\n");

static const char *const samples[] = {circuit_sample, control_sample, polynomial_sample,
                                      unknown_sample};

static inline void assert_prints(const hx_program *program, const char *part)
{
    HX_AUTO hx_text *text = hx_program_print(program);
    assert_made(text);
    if (!strstr(hx_text_chars(text), part))
        fail_msg("%s is not in:\n%s", part, hx_text_chars(text));
}

#endif
