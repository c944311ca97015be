/* Key-switching digits, and the special primes that cover them. */
#include "params/draft.h"

#include "base/memory.h"
#include "math/modular.h"
#include "math/primes.h"
#include "params/bits.h"

/* Digits whose sizes differ by less than this are as good as each other. */
#define SLACK_BITS 0.5

/* Keeps rounding in the logarithms from carrying a modulus over its budget. */
#define ROUNDING_BITS 1e-9

typedef struct partition {
    const double *bits;
    unsigned prime_count, digit_count;
    unsigned digit_of[HX_MAX_PRIMES];
    double digit_bits[HX_MAX_DIGITS];
} partition;

static unsigned lightest_digit(const partition *split)
{
    unsigned lightest = 0;
    for (unsigned digit = 1; digit < split->digit_count; digit++)
        if (split->digit_bits[digit] < split->digit_bits[lightest])
            lightest = digit;
    return lightest;
}

static double largest_digit_bits(const partition *split)
{
    double largest = 0;
    for (unsigned digit = 0; digit < split->digit_count; digit++)
        largest = HX_MAX(largest, split->digit_bits[digit]);
    return largest;
}

/* Graham's rule: the largest prime left goes to the lightest digit. */
static void deal(partition *split)
{
    hx_basis left = hx_basis_range(0, split->prime_count);
    while (!hx_basis_is_empty(left)) {
        unsigned largest = hx_basis_next(left, 0);
        HX_FOR_EACH_PRIME (id, left)
            if (split->bits[id] > split->bits[largest])
                largest = id;
        unsigned digit = lightest_digit(split);
        split->digit_of[largest] = digit;
        split->digit_bits[digit] += split->bits[largest];
        left = hx_basis_minus(left, hx_basis_range(largest, 1));
    }
}

/* Lets two primes trade digits, if both digits then have at most `limit` bits. */
static bool swap_within(partition *split, unsigned a, unsigned b, double limit)
{
    unsigned digit_a = split->digit_of[a];
    unsigned digit_b = split->digit_of[b];
    double growth = split->bits[b] - split->bits[a];
    if (split->digit_bits[digit_a] + growth > limit || split->digit_bits[digit_b] - growth > limit)
        return false;
    split->digit_bits[digit_a] += growth;
    split->digit_bits[digit_b] -= growth;
    split->digit_of[a] = digit_b;
    split->digit_of[b] = digit_a;
    return true;
}

static void balance(partition *split)
{
    for (bool improved = true; improved;) {
        improved = false;
        for (unsigned a = 0; a < split->prime_count; a++)
            for (unsigned b = 0; b < split->prime_count; b++) {
                double heavier = split->digit_bits[split->digit_of[a]];
                if (heavier > split->digit_bits[split->digit_of[b]])
                    improved |= swap_within(split, a, b, heavier - SLACK_BITS);
            }
    }
}

/* Low ids live longest. Each digit in turn, starting from the lowest id left, trades its highest
 * ids for lower ones, so that a deep ciphertext touches few digits. */
static hx_basis gather_digit(partition *split, hx_basis left, double limit)
{
    unsigned digit = split->digit_of[hx_basis_next(left, 0)];
    hx_basis members = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (low, left) {
        for (unsigned high = split->prime_count - 1; high > low; high--)
            if (split->digit_of[low] != digit && split->digit_of[high] == digit)
                (void)swap_within(split, low, high, limit);
        if (split->digit_of[low] == digit)
            members = hx_basis_with(members, low);
    }
    return members;
}

double hx_split_digits(hx_draft *draft, unsigned count)
{
    partition split = {.bits = draft->bits, .prime_count = draft->q_count, .digit_count = count};
    deal(&split);
    balance(&split);
    double limit = largest_digit_bits(&split) + SLACK_BITS;
    hx_basis left = hx_basis_range(0, draft->q_count);
    for (unsigned digit = 0; digit < count; digit++) {
        draft->digits[digit] = gather_digit(&split, left, limit);
        left = hx_basis_minus(left, draft->digits[digit]);
    }
    draft->digit_count = count;
    return largest_digit_bits(&split) + HX_SPECIAL_MARGIN_BITS + ROUNDING_BITS;
}

/* The largest prime below the bound that is not among the first `used`; 0 if there is none. */
static uint64_t unused_prime_below(const hx_draft *draft, unsigned used, uint64_t bound)
{
    for (;;) {
        uint64_t prime =
            hx_prime_below(bound, hx_draft_prime_ring(draft, hx_bit_length(bound) - 1.0));
        unsigned id = 0;
        while (id < used && draft->primes[id] != prime)
            id++;
        if (id == used)
            return prime;
        bound = prime;
    }
}

double hx_choose_special_primes(hx_draft *draft, unsigned count, unsigned widest_bits,
                                double budget)
{
    double room = budget - hx_draft_q_bits(draft) - ROUNDING_BITS;
    if (room <= 0 || count > HX_MAX_PRIMES - draft->q_count)
        return 0;
    unsigned end = draft->q_count + count;
    uint64_t bound = hx_number_of_bits(HX_MIN(room / count, widest_bits));
    double bits = 0;
    for (unsigned id = draft->q_count; id < end; id++) {
        /* The last one also takes what the others left of their shares. */
        if (id == end - 1)
            bound = hx_number_of_bits(HX_MIN(room - bits, widest_bits));
        bound = unused_prime_below(draft, id, bound);
        if (bound == 0)
            return 0;
        hx_draft_set_prime(draft, id, bound);
        bits += draft->bits[id];
    }
    draft->special_count = count;
    return bits;
}
