/* A library that looks like an MPI of some other ABI, or with -DSERIAL like serial stubs. */
int MPI_Init(int *argc, char ***argv)
{
    return 0;
}

#ifndef SERIAL
int PMPI_Initialized(int *flag)
{
    *flag = 1;
    return 0;
}
#endif
