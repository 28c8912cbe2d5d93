! The parts of the modules mpi and mpi_f08 that the tests use, for a compiler that has no MPI built
! with it. They declare the older Fortran entry points of Open MPI, which any compiler can call.
module mpi
    implicit none
    include 'mpif-handles.h'
    include 'mpif-constants.h'
end module

module mpi_f08
    use, intrinsic :: iso_c_binding, only: c_int
    use mpi, only: MPI_THREAD_FUNNELED, world => MPI_COMM_WORLD, self => MPI_COMM_SELF, &
                           none => MPI_COMM_NULL
    implicit none
    private :: c_int, world, self, none

    type, bind(c) :: MPI_Comm
        integer(c_int) :: MPI_VAL
    end type
    type(MPI_Comm), parameter :: MPI_COMM_WORLD = MPI_Comm(world), MPI_COMM_SELF = MPI_Comm(self), &
                                 MPI_COMM_NULL = MPI_Comm(none)

    interface
        subroutine MPI_Init_thread(required, provided, error) bind(c, name='mpi_init_thread_')
            import
            integer(c_int) :: required, provided
            integer(c_int), optional :: error
        end subroutine
        subroutine MPI_Finalize(error) bind(c, name='mpi_finalize_')
            import
            integer(c_int), optional :: error
        end subroutine
        subroutine MPI_Abort(communicator, code, error) bind(c, name='mpi_abort_')
            import
            type(MPI_Comm) :: communicator
            integer(c_int) :: code
            integer(c_int), optional :: error
        end subroutine
        subroutine MPI_Comm_rank(communicator, rank, error) bind(c, name='mpi_comm_rank_')
            import
            type(MPI_Comm) :: communicator
            integer(c_int) :: rank
            integer(c_int), optional :: error
        end subroutine
        subroutine MPI_Comm_size(communicator, ranks, error) bind(c, name='mpi_comm_size_')
            import
            type(MPI_Comm) :: communicator
            integer(c_int) :: ranks
            integer(c_int), optional :: error
        end subroutine
    end interface
end module
