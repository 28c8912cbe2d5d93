/* Rank 0 writes its own text, and then fetches each other rank's a page at a time. */
#include "comm/ordered_writer.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_PIECE = 512 };

static tdw_status file_error(const tdw_writer *writer)
{
    return tdw_fail(TDW_ERROR_SYSTEM, "cannot write %s: %s", writer->path, strerror(errno));
}

tdw_status tdw_writer_open(tdw_writer *writer, tdw_comm *comm, const char *path)
{
    *writer = (tdw_writer){.comm = comm, .path = path};
    tdw_status status = TDW_OK;
    if (comm->rank == 0 && !tdw_output_file_open(&writer->output, path))
        status = file_error(writer);
    status = tdw_comm_agree(comm, status);
    if (status != TDW_OK)
        tdw_output_file_discard(&writer->output);
    return status;
}

static void note(tdw_writer *writer, tdw_status status)
{
    if (writer->status == TDW_OK)
        writer->status = status;
}

/* A page's length goes first. An empty one ends a rank's text. */
static void pass_on(tdw_writer *writer)
{
    if (!writer->output.stream) {
        note(writer, tdw_comm_send(writer->comm, &writer->used, sizeof writer->used, 0));
        note(writer, tdw_comm_send(writer->comm, writer->text, writer->used, 0));
    } else if (fwrite(writer->text, 1, (size_t)writer->used, writer->output.stream) !=
               (size_t)writer->used) {
        note(writer, file_error(writer));
    }
    writer->used = 0;
}

void tdw_writer_print(tdw_writer *writer, const char *format, ...)
{
    if (writer->used + LONGEST_PIECE > (int)sizeof writer->text)
        pass_on(writer);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(writer->text + writer->used, LONGEST_PIECE, format, arguments);
    va_end(arguments);
    writer->used += TDW_MIN(length, LONGEST_PIECE - 1);
}

static tdw_status fetch_pages(tdw_writer *writer, int rank)
{
    for (bool more = true; more; pass_on(writer)) {
        TRY(tdw_comm_receive(writer->comm, &writer->used, sizeof writer->used, rank));
        TRY(tdw_comm_receive(writer->comm, writer->text, writer->used, rank));
        more = writer->used > 0;
    }
    return TDW_OK;
}

tdw_status tdw_writer_close(tdw_writer *writer, const char *footer)
{
    if (writer->used > 0)
        pass_on(writer);
    for (int rank = 1; rank < writer->comm->ranks && writer->output.stream; rank++)
        note(writer, fetch_pages(writer, rank));
    if (writer->output.stream)
        tdw_writer_print(writer, "%s", footer);
    pass_on(writer);
    if (writer->status != TDW_OK)
        tdw_output_file_discard(&writer->output);
    else if (writer->output.stream && !tdw_output_file_commit(&writer->output))
        note(writer, file_error(writer));
    return tdw_comm_agree(writer->comm, writer->status);
}
