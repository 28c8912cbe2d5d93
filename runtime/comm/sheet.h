/* A text file to which every rank contributes, in rank order and with bounded memory. */
#ifndef TDW_COMM_SHEET_H
#define TDW_COMM_SHEET_H

#include "comm/comm.h"

#include <stdio.h>

typedef struct tdw_sheet {
    tdw_comm *comm;
    const char *path;
    FILE *file; /* on rank 0 */
    tdw_status status;
    int used;
    char text[1 << 14];
} tdw_sheet;

/* Collective. Create the file at rank 0's `path`. */
tdw_status tdw_sheet_open(tdw_sheet *sheet, tdw_comm *comm, const char *path);

/* Add a short piece to this rank's text. */
void tdw_sheet_print(tdw_sheet *sheet, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Collective. Finish the file with `footer`. */
tdw_status tdw_sheet_close(tdw_sheet *sheet, const char *footer);

#endif
