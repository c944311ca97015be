/* All of libheliox_mpi. It builds by itself:
 *
 *     mpicc -shared -fPIC -Iinclude src/dist/mpi.c -o libheliox_mpi.so */
#include <heliox/mpi.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_bool has_failed;

static const char *reason_of(int result, const char *function)
{
    static _Thread_local char reason[MPI_MAX_ERROR_STRING + 64];
    if (result == MPI_SUCCESS)
        return NULL;
    char text[MPI_MAX_ERROR_STRING] = "an unknown error";
    int length;
    MPI_Error_string(result, text, &length);
    (void)snprintf(reason, sizeof reason, "%s failed: %s", function, text);
    has_failed = true;
    return reason;
}

/* Almost any call outside that time would end the process. */
static const char *check_running(void)
{
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return ended      ? "MPI has been finalized"
           : !started ? "MPI has not been started; call MPI_Init first"
                      : NULL;
}

static bool is_main_thread(void)
{
    int is_main = 0;
    MPI_Is_thread_main(&is_main);
    return is_main;
}

/* Unless MPI was started for more, only the thread that started it may call it. */
static const char *check_caller(void)
{
    const char *reason = check_running();
    if (reason)
        return reason;
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_SERIALIZED || is_main_thread()
               ? NULL
               : "only the thread that started MPI may call it; start it with "
                 "MPI_THREAD_SERIALIZED, or stay on that thread";
}

#define CALL(function, ...) reason_of(function(__VA_ARGS__), #function)

static MPI_Comm own_of(const void *context)
{
    return *(const MPI_Comm *)context;
}

/* Every collective starts with this one, so it alone asks whether MPI may be called. */
static const char *all_gather(void *context, const void *own, void *all, size_t bytes)
{
    const char *reason = check_caller();
    if (reason) {
        has_failed = true; /* the other ranks are left waiting */
        return reason;
    }
    return CALL(MPI_Allgather, own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                own_of(context));
}

static const char *broadcast(void *context, void *data, size_t bytes, unsigned root)
{
    return CALL(MPI_Bcast, data, (int)bytes, MPI_BYTE, (int)root, own_of(context));
}

static const char *send_to(void *context, const void *data, size_t bytes, unsigned to)
{
    return CALL(MPI_Send, data, (int)bytes, MPI_BYTE, (int)to, 0, own_of(context));
}

static const char *receive_from(void *context, void *data, size_t bytes, unsigned from)
{
    return CALL(MPI_Recv, data, (int)bytes, MPI_BYTE, (int)from, 0, own_of(context),
                MPI_STATUS_IGNORE);
}

/* MPI_Comm_free is a collective, and may wait for ranks that a failure has left elsewhere. */
static void release(void *context)
{
    if (!has_failed && !check_caller())
        MPI_Comm_free(context);
    free(context);
}

static const char *find_ranks(MPI_Comm own, hx_transport *out)
{
    int rank = 0, ranks = 0, local_rank = 0;
    MPI_Comm host;
    const char *reason = CALL(MPI_Comm_set_errhandler, own, MPI_ERRORS_RETURN);
    if (!reason)
        reason = CALL(MPI_Comm_split_type, own, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    if (reason)
        return reason;
    MPI_Comm_rank(own, &rank);
    MPI_Comm_size(own, &ranks);
    MPI_Comm_rank(host, &local_rank);
    MPI_Comm_free(&host);
    out->rank = (unsigned)rank;
    out->ranks = (unsigned)ranks;
    out->local_rank = (unsigned)local_rank;
    return NULL;
}

static const char *check_communicator(MPI_Comm communicator)
{
    int is_inter = 0;
    if (!communicator || communicator == MPI_COMM_NULL)
        return "the communicator is null";
    const char *reason = CALL(MPI_Comm_test_inter, communicator, &is_inter);
    return reason || !is_inter ? reason : "it is an intercommunicator; merge it first";
}

const char *hx_mpi_transport(MPI_Comm communicator, hx_transport *out)
{
    const char *reason = out ? check_caller() : "the transport is NULL";
    if (reason || (reason = check_communicator(communicator)))
        return reason;
    MPI_Comm *own = malloc(sizeof(MPI_Comm));
    reason = own ? CALL(MPI_Comm_dup, communicator, own) : "out of memory";
    if (reason) {
        has_failed = true; /* the other ranks are left waiting */
        free(own);
        return reason;
    }
    *out = (hx_transport){.size = sizeof *out,
                          .context = own,
                          .all_gather = all_gather,
                          .broadcast = broadcast,
                          .send = send_to,
                          .receive = receive_from,
                          .release = release};
    reason = find_ranks(*own, out);
    if (reason)
        release(own);
    return reason;
}

const char *hx_mpi_transport_of_handle(int64_t handle, hx_transport *out)
{
    const char *reason =
        handle == (MPI_Fint)handle ? check_caller() : "the handle is too large for an MPI_Fint";
    return reason ? reason : hx_mpi_transport(MPI_Comm_f2c((MPI_Fint)handle), out);
}

const char *hx_mpi_start(hx_transport *out)
{
    int started = 0, level = MPI_THREAD_SINGLE;
    MPI_Initialized(&started);
    if (started)
        return "MPI has been started already; give a communicator to hx_mpi_transport";
    const char *reason = CALL(MPI_Init_thread, NULL, NULL, MPI_THREAD_FUNNELED, &level);
    if (!reason && level < MPI_THREAD_FUNNELED)
        return "this MPI allows a process only one thread, and Heliox has more; use one that "
               "provides MPI_THREAD_FUNNELED";
    return reason ? reason : hx_mpi_transport(MPI_COMM_WORLD, out);
}

bool hx_mpi_finish(void)
{
    return !has_failed && (check_running() || (is_main_thread() && MPI_Finalize() == MPI_SUCCESS));
}
