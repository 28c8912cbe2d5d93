// StarPU-MPI's tasks, on two alternating rows of cells.
#include "starpu_stencil.h"

#include "harness.h"
#include "team.h"

#include <starpu_mpi.h>

namespace bench {
namespace {

struct Cell {
    uint64_t value = 0;
    starpu_data_handle_t handle = nullptr;

    void share(starpu_mpi_tag_t tag, int owner)
    {
        starpu_variable_data_register(&handle, STARPU_MAIN_RAM, uintptr_t(&value), sizeof value);
        starpu_mpi_data_register(handle, tag, owner);
    }
};
Array<Cell> cells[2];

// The MPI thread runs tasks only while it awaits a message, so a rank awaits one from itself.
Cell end_sent, end_awaited;
constexpr starpu_mpi_tag_t end_tag = 0;

// A column's tasks run in order, so they need no packed arguments.
const BusyBody *current_body;
int32_t current_step;

uint64_t &value_in(void *buffer)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers.
    return *reinterpret_cast<uint64_t *>(STARPU_VARIABLE_GET_PTR(buffer));
}

void run_task(void **buffers, void *)
{
    auto sum = uint64_t(current_body->seed);
    for (int k = 1; k < starpu_task_get_current()->nbuffers; k++)
        sum += value_in(buffers[k]);
    burn(current_body->steps);
    current_body->value[current_step++] = value_in(buffers[0]) = sum;
}

starpu_codelet codelet;

// Each rank has one core. A worker thread would fight the MPI thread for it, a time slice per
// message, so the MPI thread runs the tasks itself.
void start_starpu()
{
    setenv("STARPU_MPI_DRIVER_CALL_FREQUENCY", "1", 0);
    setenv("STARPU_MPI_DRIVER_TASK_FREQUENCY", "1", 0);
    setenv("STARPU_MPI_NOBIND", "1", 0);
    setenv("STARPU_WORKERS_NOBIND", "1", 0);
    setenv("STARPU_SILENT", "1", 0);
    starpu_conf settings;
    starpu_conf_init(&settings);
    settings.ncpus = 1;
    settings.ncuda = settings.nopencl = 0;
    settings.sched_policy_name = "eager";
    settings.catch_signals = 0;
    if (starpu_mpi_init_conf(nullptr, nullptr, 0, MPI_COMM_WORLD, &settings) != 0)
        throw std::runtime_error("StarPU did not start: leave it out with --peer 'mpi*'");
    starpu_codelet_init(&codelet);
    codelet.cpu_funcs[0] = run_task;
    codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
}

// Its thread must have left MPI before this one calls MPI again.
void pause_starpu()
{
    starpu_pause();
    wait_until_others_sleep();
}

} // namespace

StarpuStencil::StarpuStencil(int rank, int ranks) : rank_(rank), ranks_(ranks)
{
    const Turn turn(&caller_team); // StarPU's thread inherits the pinning.
    start_starpu();
    starpu_mpi_tag_t tag = end_tag;
    end_awaited.share(tag++, rank);
    end_sent.share(tag++, rank);
    for (Array<Cell> &row : cells) {
        row = Array<Cell>(ranks);
        for (int column = 0; column < ranks; column++)
            row[column].share(tag++, column);
    }
    pause_starpu();
}

StarpuStencil::~StarpuStencil()
{
    if (unwinding_alone())
        return;
    starpu_resume();
    for (const Array<Cell> &row : cells)
        for (const Cell &cell : row)
            starpu_data_unregister(cell.handle);
    starpu_data_unregister(end_sent.handle);
    starpu_data_unregister(end_awaited.handle);
    starpu_mpi_shutdown();
}

void StarpuStencil::run(BusyBody &body, int32_t steps) const
{
    body.next_run();
    current_body = &body;
    current_step = 0;
    // StarPU stays paused meanwhile, so that its thread does not spin on this core.
    for (int32_t step = 0; step < steps; step++) {
        // A rank need only know the tasks that touch its own cells.
        for (int column = std::max(rank_ - 1, 0); column < std::min(rank_ + 2, ranks_); column++) {
            starpu_data_descr data[4] = {{cells[step % 2][column].handle, STARPU_W}};
            int count = 1;
            for (int read = column - 1; step > 0 && read <= column + 1; read++)
                if (read >= 0 && read < ranks_)
                    data[count++] = {cells[1 - step % 2][read].handle, STARPU_R};
            starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_DATA_MODE_ARRAY, data, count,
                                   0);
        }
    }
    starpu_mpi_irecv_detached(end_awaited.handle, rank_, end_tag, MPI_COMM_WORLD, nullptr, nullptr);
    starpu_resume();
    starpu_task_wait_for_all();
    starpu_mpi_isend_detached(end_sent.handle, rank_, end_tag, MPI_COMM_WORLD, nullptr, nullptr);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    pause_starpu();
}

std::string starpu_version()
{
    int major = 0, minor = 0, release = 0;
    starpu_get_version(&major, &minor, &release);
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(release);
}

} // namespace bench
