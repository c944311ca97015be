/* libheliox_mpi against what the standard allows an MPI to do, played through MPI's profiling
 * interface. One rank runs it.
 *
 *     rules single    MPI provides fewer threads than were asked for
 *     rules errors    handles, the caller's communicator, and a transport that fails */
#include "group/rank.h"

#include <heliox/mpi.h>

#include <stdlib.h>
#include <string.h>

static bool is_single;
static int frees;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int result = PMPI_Init_thread(argc, argv, required, provided);
    if (is_single)
        *provided = MPI_THREAD_SINGLE;
    return result;
}

int MPI_Comm_free(MPI_Comm *comm)
{
    frees++;
    return PMPI_Comm_free(comm);
}

static int frees_of_release(const hx_transport *transport)
{
    int before = frees;
    transport->release(transport->context);
    return frees - before;
}

static void handles_are_checked(void)
{
    int64_t world = MPI_Comm_c2f(MPI_COMM_WORLD);
    hx_transport transport;
    CHECK(is_about(hx_mpi_transport_of_handle(world + ((int64_t)1 << 32), &transport), "large"));
    CHECK(is_about(hx_mpi_transport_of_handle(MPI_Comm_c2f(MPI_COMM_NULL), &transport), "null"));
    CHECK(!hx_mpi_transport_of_handle(world, &transport));
    CHECK(frees_of_release(&transport) == 1);
}

static void an_error_is_returned_and_nothing_waits_after_it(const hx_transport *transport)
{
    MPI_Errhandler callers;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &callers);
    CHECK(callers == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&callers);
    CHECK(
        is_about(transport->send(transport->context, "", 1, transport->ranks), "MPI_Send failed"));
    CHECK(frees_of_release(transport) == 0);
    CHECK(!hx_mpi_finish());
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    is_single = strcmp(argv[1], "single") == 0;
    hx_transport transport;
    const char *reason = hx_mpi_start(&transport);
    if (is_single) {
        CHECK(is_about(reason, "only one thread") && hx_mpi_finish());
        return EXIT_SUCCESS;
    }
    CHECK(!reason);
    handles_are_checked();
    an_error_is_returned_and_nothing_waits_after_it(&transport);
    return MPI_Finalize() == MPI_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
