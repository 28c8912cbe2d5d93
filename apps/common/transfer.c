/* Moving arrays between rank 0 and the others. */
#include "common/transfer.h"

#include "common/program.h"

#include <string.h>

enum { PIECE_BYTES = 1 << 30 };

static int piece_at(size_t done, size_t size)
{
    return size - done < PIECE_BYTES ? (int)(size - done) : PIECE_BYTES;
}

static void send_bytes(const char *bytes, size_t size, int rank)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Send(bytes + done, piece_at(done, size), MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

static void receive_bytes(char *bytes, size_t size, int rank)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Recv(bytes + done, piece_at(done, size), MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

void broadcast_bytes(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Bcast((char *)bytes + done, piece_at(done, size), MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* Rank 0 passes the parts on from `from`, or collects them in `to`. */
static void move_parts(const char *from, char *to, size_t size, bool outwards)
{
    if (program_rank() != 0) {
        send_bytes((const char *)&size, sizeof size, 0);
        if (outwards)
            receive_bytes(to, size, 0);
        else
            send_bytes(from, size, 0);
        return;
    }
    memcpy(to, from, size);
    size_t offset = 0;
    for (int rank = 1; rank < program_ranks(); rank++) {
        offset += size;
        receive_bytes((char *)&size, sizeof size, rank);
        if (outwards)
            send_bytes(from + offset, size, rank);
        else
            receive_bytes(to + offset, size, rank);
    }
}

void scatter_bytes(const void *whole, void *part, size_t part_size)
{
    move_parts(whole, part, part_size, true);
}

void gather_bytes(void *whole, const void *part, size_t part_size)
{
    move_parts(part, whole, part_size, false);
}
