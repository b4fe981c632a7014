#include "state/transport/own_session.h"

#include "state/lifecycle.h"

static MPI_Session own;
static bool is_open;

static bool start(MPI_Session *session)
{
    return PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session) == MPI_SUCCESS;
}

static bool get_everyone(MPI_Session session, MPI_Group *everyone)
{
    return PMPI_Group_from_session_pset(session, "mpi://WORLD", everyone) == MPI_SUCCESS;
}

bool own_session_open(void)
{
    return is_open = is_open || start(&own);
}

void own_session_close(void)
{
    if (!is_open)
        return;
    is_open = false;
    PMPI_Session_finalize(&own);
}

int own_session_connect(MPI_Comm *communicator)
{
    MPI_Group everyone;
    int result = MPI_ERR_OTHER;
    if (own_session_open() && get_everyone(own, &everyone)) {
        result = PMPI_Comm_create_from_group(everyone, "mpiguard://channel", MPI_INFO_NULL,
                                             MPI_ERRORS_RETURN, communicator);
        PMPI_Group_free(&everyone);
    }
    if (result != MPI_SUCCESS)
        own_session_close();
    return result;
}

bool group_is_whole_job(MPI_Group group)
{
    int size = 0, relation = MPI_UNEQUAL;
    MPI_Session session;
    MPI_Group everyone;
    PMPI_Group_size(group, &size);
    if (size != lifecycle.world_size || !start(&session))
        return false;
    if (get_everyone(session, &everyone)) {
        PMPI_Group_compare(group, everyone, &relation);
        PMPI_Group_free(&everyone);
    }
    PMPI_Session_finalize(&session);
    return relation == MPI_IDENT;
}
