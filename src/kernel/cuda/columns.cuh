/* The kernel of a column stage: inverse columns, a lift, forward columns, as HX_INVERSE, HX_LIFT
 * and HX_FORWARD say; with HX_HOOK, the function `hook` is at the open end of one transform. A
 * block takes HX_TILE columns of every row of one job. It is made of teams, and a team works on one
 * row at a time, with HX_HELD words of one column in each thread.
 *
 * A transform takes two steps with an exchange between them. Thread `part` of a column holds
 *
 *     spread     part + parts*i     for the first stages, and for the lift
 *     adjacent   HX_HELD*part + i   for the last stages
 *
 * The lift's terms wait in shared memory, where each thread reads back its own positions. */

struct column_arguments {
    hx_cuda_column_header header;
    hx_cuda_view views[HX_VIEWS];
};

static constexpr unsigned parts = line_count / held;
static constexpr unsigned team_threads = parts * HX_TILE;
static constexpr unsigned tile_quads = line_count * HX_TILE / 4;

/* One line of padding after every `held` keeps the adjacent pattern free of bank conflicts. */
static constexpr unsigned exchange_words = (line_count + parts) * HX_TILE;

/* Two exchanges for each team, the terms, and the job's records. */
extern __shared__ __align__(16) unsigned char hx_shared[];

struct team_context {
    unsigned team, teams;
    unsigned member, part;
    unsigned column;
    word *exchange; /* at this thread's column */
    unsigned turn;  /* the two exchanges alternate, so that a transform needs only one barrier */
    const word *twiddles;
    const word *records;
    const hx_cuda_view *source, *target;
};

HX_INLINE team_context enter_team(const column_arguments &arguments, const hx_cuda_column_job &job)
{
    team_context t;
    t.team = threadIdx.x / team_threads;
    t.teams = blockDim.x / team_threads;
    t.member = threadIdx.x % team_threads;
    t.part = t.member / HX_TILE;
    t.column = blockIdx.x * HX_TILE + t.member % HX_TILE;
    t.exchange = (word *)hx_shared + 2 * exchange_words * t.team + t.member % HX_TILE;
    t.turn = 0;
    t.twiddles = (const word *)arguments.header.twiddles;
    t.records = (const word *)arguments.header.records + job.first_word;
    t.source = &arguments.views[job.source];
    t.target = &arguments.views[job.target];
    return t;
}

enum arrangement {
    SPREAD,
    ADJACENT
};

/* The line of word i is line_of(part, 0) + line_of(0, i). */
template <arrangement HOW> HX_INLINE unsigned line_of(unsigned part, unsigned i)
{
    return HOW == SPREAD ? part + parts * i : held * part + i;
}

template <arrangement HOW>
HX_INLINE void load_column(const team_context &t, word *x, const word *row)
{
    row += line_of<HOW>(t.part, 0) * HX_CUDA_LINE + t.column;
    HX_UNROLL
    for (unsigned i = 0; i < held; i++)
        x[i] = __ldg(row + line_of<HOW>(0, i) * HX_CUDA_LINE);
}

template <arrangement HOW>
HX_INLINE void store_column(const team_context &t, word *row, const word *x)
{
    row += line_of<HOW>(t.part, 0) * HX_CUDA_LINE + t.column;
    HX_UNROLL
    for (unsigned i = 0; i < held; i++)
        row[line_of<HOW>(0, i) * HX_CUDA_LINE] = x[i];
}

template <arrangement HOW> HX_INLINE unsigned slot_of(unsigned part, unsigned i)
{
    unsigned padding = HOW == SPREAD ? parts * i / held : part;
    return (line_of<HOW>(part, i) + padding) * HX_TILE;
}

template <arrangement FROM, arrangement TO> HX_INLINE void rearrange(team_context &t, word *x)
{
    word *exchange = t.exchange + t.turn;
    t.turn = exchange_words - t.turn;
    HX_UNROLL
    for (unsigned i = 0; i < held; i++)
        exchange[slot_of<FROM>(t.part, i)] = x[i];
    if (team_threads == HX_CUDA_WARP)
        __syncwarp();
    else
        __barrier_sync_count(1 + t.team, team_threads);
    HX_UNROLL
    for (unsigned i = 0; i < held; i++)
        x[i] = exchange[slot_of<TO>(t.part, i)];
}

/* The twiddles below one root, read as they are needed, two factors at a time. */
struct subtree {
    const word *table;
    unsigned root;
    word q;

    __device__ word operator()(word y, unsigned blocks, unsigned block) const
    {
        word factors[4];
        if (blocks == 1)
            load_two<false>(factors, table + 2 * root);
        else
            load_four<false>(factors, table + 2 * root * blocks + 4 * (block / 2));
        return shoup_lazy(y, {factors[2 * (block % 2)], factors[2 * (block % 2) + 1]}, q);
    }
};

HX_INLINE subtree subtree_at(const team_context &t, const word *record, unsigned root)
{
    return {t.twiddles + 2 * line_count * (unsigned)record[HX_RECORD_PRIME], root,
            record[HX_RECORD_Q]};
}

/* A source row as spread coefficients, below 2q. */
HX_INLINE void read_source(team_context &t, word *x, const word *record)
{
    const word *row = row_of(*t.source, blockIdx.z, (unsigned)record[HX_RECORD_ROW]);
    if (!HX_INVERSE) {
        load_column<SPREAD>(t, x, row);
        return;
    }
    const word twice_q = record[HX_RECORD_TWICE_Q];
    load_column<ADJACENT>(t, x, row);
    HX_UNROLL
    for (unsigned block = 0; block < held / parts; block++) {
        unsigned mirrored = 2 * held - 1 - (held / parts * t.part + block);
        inverse_stages<parts>(x + parts * block, twice_q, subtree_at(t, record, mirrored));
    }
    rearrange<ADJACENT, SPREAD>(t, x);
    inverse_stages<held>(x, twice_q, subtree_at(t, record, 1));
}

/* A target row from spread coefficients below 4q. */
HX_INLINE void write_target(team_context &t, word *x, const word *record)
{
    word *row = row_of(*t.target, blockIdx.z, (unsigned)record[HX_RECORD_ROW]);
    const word twice_q = record[HX_RECORD_TWICE_Q];
    if (!HX_FORWARD) {
        HX_UNROLL
        for (unsigned i = 0; i < held; i++)
            x[i] = canonical(x[i], record[HX_RECORD_Q]);
        store_column<SPREAD>(t, row, x);
        return;
    }
    forward_stages<held>(x, twice_q, subtree_at(t, record, 1));
    rearrange<SPREAD, ADJACENT>(t, x);
    HX_UNROLL
    for (unsigned block = 0; block < held / parts; block++) {
        unsigned root = held + held / parts * t.part + block;
        forward_stages<parts>(x + parts * block, twice_q, subtree_at(t, record, root));
    }
    store_column<ADJACENT>(t, row, x);
}

HX_INLINE modulus modulus_of(const word *record)
{
    return {record[HX_RECORD_Q], record[HX_RECORD_INVERSE]};
}

HX_INLINE signed_wide signed_product(word a, word b)
{
    return (signed_wide)(signed_word)a * (signed_word)b;
}

/* Adds the weighted terms before `count` to the sums of ROWS rows at 4*QUADS positions, which are
 * `stride` quads apart, and reduces them to words in (0, 4q). lift.h has the bounds. */
template <unsigned ROWS, unsigned QUADS>
HX_INLINE void sum_terms(word (&x)[ROWS][4 * QUADS], signed_wide (&sums)[ROWS][4 * QUADS],
                         const word *const (&records)[ROWS], const quad *terms, unsigned stride,
                         unsigned count)
{
    for (unsigned j = 0;;) {
        _Pragma("unroll 2") for (const unsigned end = min(j + HX_LIFT_RUN, count); j < end; j++)
        {
            word y[4 * QUADS];
            HX_UNROLL
            for (unsigned g = 0; g < QUADS; g++)
                unpack(y + 4 * g, terms[j * tile_quads + g * stride]);
            HX_UNROLL
            for (unsigned r = 0; r < ROWS; r++) {
                const word weight = records[r][HX_RECORD_WEIGHTS + j];
                HX_UNROLL
                for (unsigned i = 0; i < 4 * QUADS; i++)
                    sums[r][i] += signed_product(y[i], weight);
            }
        }
        if (j == count)
            break;
        HX_UNROLL
        for (unsigned r = 0; r < ROWS; r++) {
            HX_UNROLL
            for (unsigned i = 0; i < 4 * QUADS; i++) {
                word folded = montgomery_reduce_signed(sums[r][i], modulus_of(records[r]));
                sums[r][i] = signed_product(folded, records[r][HX_RECORD_RADIX]);
            }
        }
    }
    HX_UNROLL
    for (unsigned r = 0; r < ROWS; r++) {
        const modulus m = modulus_of(records[r]);
        HX_UNROLL
        for (unsigned i = 0; i < 4 * QUADS; i++)
            x[r][i] = montgomery_reduce_signed(sums[r][i], m) + records[r][HX_RECORD_TWICE_Q];
    }
}

struct lift_context {
    quad *terms; /* [term][tile_quads] */
    const word *records;
    unsigned record_words;

    __device__ const word *record(unsigned index) const
    {
        return records + index * record_words;
    }
};

/* Turns the sources at one quad of positions into terms, in place. */
HX_INLINE void make_terms(const lift_context &lift, const hx_cuda_column_job &job, quad *terms)
{
    for (unsigned group = 0, k = 0; group < job.group_count; group++) {
        const unsigned first_term = (unsigned)lift.record(k)[HX_RECORD_TERM];
        unsigned term = first_term;
        signed_wide fixed_point[4] = {};
        for (; k < job.group_ends[group]; k++, term++) {
            const word *const record[1] = {lift.record(k)};
            word x[1][4];
            signed_wide sums[1][4];
            unpack(x[0], terms[term * tile_quads]);
            HX_UNROLL
            for (unsigned i = 0; i < 4; i++)
                sums[0][i] = signed_product(x[0][i], record[0][HX_RECORD_NORMALIZER]);
            sum_terms<1, 1>(x, sums, record, terms, 0, first_term);
            HX_UNROLL
            for (unsigned i = 0; i < 4; i++) {
                const word q = record[0][HX_RECORD_Q];
                x[0][i] = centred(canonical(x[0][i], q), q);
                fixed_point[i] += signed_product(x[0][i], record[0][HX_RECORD_RECIPROCAL]);
            }
            terms[term * tile_quads] = pack(x[0]);
        }
        if (job.shifts[group] == 0)
            continue;
        quad rounded;
        HX_UNROLL
        for (unsigned i = 0; i < 4; i++)
            rounded.at[i] = round_fixed_point(fixed_point[i], job.shifts[group]);
        terms[term * tile_quads] = rounded;
    }
}

/* HX_AT_ONCE targets share each read of the terms, and their sums fill 64 registers. */
HX_INLINE void lift_targets(team_context &t, const lift_context &lift,
                            const hx_cuda_column_job &job, unsigned first, unsigned end)
{
    constexpr unsigned room = 256 / sizeof(signed_wide) / HX_AT_ONCE;
    constexpr unsigned batch = room < held ? room : held;
    const word *records[HX_AT_ONCE];
    HX_UNROLL
    for (unsigned r = 0; r < HX_AT_ONCE; r++)
        records[r] = lift.record(job.source_count + min(first + r, end - 1));
    word x[HX_AT_ONCE][held];
    HX_UNROLL
    for (unsigned done = 0; done < held; done += batch) {
        word reduced[HX_AT_ONCE][batch];
        signed_wide sums[HX_AT_ONCE][batch] = {};
        sum_terms<HX_AT_ONCE, batch / 4>(reduced, sums, records,
                                         lift.terms + done / 4 * team_threads + t.member,
                                         team_threads, job.term_count);
        HX_UNROLL
        for (unsigned i = 0; i < HX_AT_ONCE * batch; i++)
            x[i / batch][done + i % batch] = reduced[i / batch][i % batch];
    }
    HX_UNROLL
    for (unsigned r = 0; r < HX_AT_ONCE; r++)
        if (first + r < end)
            write_target(t, x[r], records[r]);
}

/* One barrier would do. But where a team's barrier follows a block's, compute-sanitizer's racecheck
 * (CUDA 13.0) reports races that are not there; a second one is free, and keeps that tool of use.
 */
HX_INLINE void sync_teams()
{
    __syncthreads();
    __syncthreads();
}

HX_INLINE void lift_rows(team_context &t, const hx_cuda_column_job &job, unsigned first,
                         unsigned end)
{
    quad *terms = (quad *)((word *)hx_shared + 2 * exchange_words * t.teams);
    word *records = (word *)(terms + job.term_count * tile_quads);
    const lift_context lift = {terms, records, HX_RECORD_WEIGHTS + (unsigned)job.term_count};

    for (unsigned i = threadIdx.x; i < (job.source_count + end) * lift.record_words;
         i += blockDim.x)
        records[i] = __ldg(t.records + i);
    sync_teams();

    for (unsigned k = t.team; k < job.source_count; k += t.teams) {
        word x[held];
        read_source(t, x, lift.record(k));
        quad *term = terms + (unsigned)lift.record(k)[HX_RECORD_TERM] * tile_quads + t.member;
        HX_UNROLL
        for (unsigned g = 0; g < held / 4; g++)
            term[g * team_threads] = pack(x + 4 * g);
    }
    sync_teams();
    for (unsigned position = threadIdx.x; position < tile_quads; position += blockDim.x)
        make_terms(lift, job, terms + position);
    sync_teams();
    for (unsigned target = first + t.team * HX_AT_ONCE; target < end;
         target += t.teams * HX_AT_ONCE)
        lift_targets(t, lift, job, target, end);
}

/* `row` counts from the last, as the hooks' records do. */
HX_INLINE void run_hook(const team_context &t, const column_arguments &arguments, unsigned row,
                        words &x)
{
    const hx_cuda_column_header &header = arguments.header;
    const unsigned number = row * header.job_count + blockIdx.y / header.splits;
    row_context context;
    context.open((const word *)header.records + number * header.hook_words, blockIdx.z);
    context.position = t.part * HX_CUDA_LINE + t.column;
    HX_UNROLL
    for (unsigned i = 0; HX_INVERSE && i < held; i++)
        x.at[i] = below(x.at[i], context.m.q);
    hook(context, arguments.views, x);
}

HX_INLINE void transform_rows(team_context &t, const column_arguments &arguments, unsigned rows,
                              unsigned first, unsigned end)
{
    for (unsigned k = first + t.team; k < end; k += t.teams) {
        const word *source = t.records + k * HX_RECORD_WEIGHTS;
        words x;
        if (HX_INVERSE || !HX_HOOK)
            read_source(t, x.at, source);
        HX_UNROLL
        for (unsigned i = 0; HX_INVERSE && i < held; i++)
            x.at[i] = montgomery_lazy(x.at[i], source[HX_RECORD_NORMALIZER], modulus_of(source));
        if (HX_HOOK)
            run_hook(t, arguments, rows - 1 - k, x);
        if (HX_FORWARD || !HX_HOOK)
            write_target(t, x.at, source + rows * HX_RECORD_WEIGHTS);
    }
}

extern "C" __global__ void __launch_bounds__(HX_MAX_THREADS)
    hx_kernel(const __grid_constant__ column_arguments arguments)
{
    const unsigned splits = arguments.header.splits;
    const hx_cuda_column_job &job = arguments.header.jobs[blockIdx.y / splits];
    const unsigned share = blockIdx.y % splits;
    const unsigned first = share * job.target_count / splits;
    const unsigned end = (share + 1) * job.target_count / splits;
    team_context t = enter_team(arguments, job);
    if (HX_LIFT)
        lift_rows(t, job, first, end);
    else
        transform_rows(t, arguments, job.target_count, first, end);
}
