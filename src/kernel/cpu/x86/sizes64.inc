/* Vectors multiply the rows whose prime is below 2^50. The others take the portable table's
 * products.
 *
 * A lift may mix both sizes. Its terms stay in their tiles as signed words. The portable steps read
 * those, for rows with large primes and for the rounded term, which needs an exact 128-bit sum. The
 * spare tiles hold the terms again in pieces: one for a term, or its low and high halves where its
 * prime is large. A prime is 1 mod 2^11, so no piece exceeds 2^49 - 2^10 in size. A rounded term is
 * far smaller. */

#define MAX_PIECES (2 * HX_MAX_PRIMES + HX_LIFT_GROUPS)

static bool suits_vectors(uint64_t q)
{
    return q < (uint64_t)1 << 50;
}

/* How many pieces term k of a group has. */
static size_t pieces_of(const hx_lift_group *group, size_t k, const hx_cpu_prime *primes)
{
    return k == group->source_count || suits_vectors(primes[group->sources[k].prime].q) ? 1 : 2;
}

static size_t terms_of(const hx_lift_group *group)
{
    return group->source_count + (group->shift != 0);
}
