/* Rank 0 writes its own text, and then fetches each other rank's a page at a time. */
#include "comm/sheet.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_PIECE = 512 };

static tdw_status file_error(const tdw_sheet *sheet)
{
    return tdw_fail(TDW_ERROR_SYSTEM, "cannot write %s: %s", sheet->path, strerror(errno));
}

tdw_status tdw_sheet_open(tdw_sheet *sheet, tdw_comm *comm, const char *path)
{
    *sheet = (tdw_sheet){.comm = comm, .path = path};
    tdw_status status = TDW_OK;
    if (comm->rank == 0 && !(sheet->file = fopen(path, "we")))
        status = file_error(sheet);
    return tdw_comm_agree(comm, status);
}

static void note(tdw_sheet *sheet, tdw_status status)
{
    if (sheet->status == TDW_OK)
        sheet->status = status;
}

/* A page's length goes first. An empty one ends a rank's text. */
static void pass_on(tdw_sheet *sheet)
{
    if (!sheet->file) {
        note(sheet, tdw_comm_send(sheet->comm, &sheet->used, sizeof sheet->used, 0));
        note(sheet, tdw_comm_send(sheet->comm, sheet->text, sheet->used, 0));
    } else if (fwrite(sheet->text, 1, (size_t)sheet->used, sheet->file) != (size_t)sheet->used) {
        note(sheet, file_error(sheet));
    }
    sheet->used = 0;
}

void tdw_sheet_print(tdw_sheet *sheet, const char *format, ...)
{
    if (sheet->used + LONGEST_PIECE > (int)sizeof sheet->text)
        pass_on(sheet);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(sheet->text + sheet->used, LONGEST_PIECE, format, arguments);
    va_end(arguments);
    sheet->used += TDW_MIN(length, LONGEST_PIECE - 1);
}

static tdw_status fetch_pages(tdw_sheet *sheet, int rank)
{
    for (bool more = true; more; pass_on(sheet)) {
        TRY(tdw_comm_receive(sheet->comm, &sheet->used, sizeof sheet->used, rank));
        TRY(tdw_comm_receive(sheet->comm, sheet->text, sheet->used, rank));
        more = sheet->used > 0;
    }
    return TDW_OK;
}

tdw_status tdw_sheet_close(tdw_sheet *sheet, const char *footer)
{
    if (sheet->used > 0)
        pass_on(sheet);
    for (int rank = 1; rank < sheet->comm->ranks && sheet->file; rank++)
        note(sheet, fetch_pages(sheet, rank));
    if (sheet->file)
        tdw_sheet_print(sheet, "%s", footer);
    pass_on(sheet);
    if (sheet->file && fclose(sheet->file) != 0)
        note(sheet, file_error(sheet));
    return tdw_comm_agree(sheet->comm, sheet->status);
}
