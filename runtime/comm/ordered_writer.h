/* A text file to which every rank contributes, in rank order and with bounded memory. */
#ifndef TDW_COMM_ORDERED_WRITER_H
#define TDW_COMM_ORDERED_WRITER_H

#include "base/output_file.h"
#include "comm/agreement.h"

typedef struct tdw_writer {
    tdw_comm *comm;
    const char *path;
    tdw_output_file output; /* open on rank 0 */
    tdw_status status;
    int used;
    char text[1 << 14];
} tdw_writer;

/* Collective. Start the file at rank 0's `path`. An old one stays until this one is complete. */
tdw_status tdw_writer_open(tdw_writer *writer, tdw_comm *comm, const char *path);

/* Add a short piece to this rank's text. */
void tdw_writer_print(tdw_writer *writer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Collective. Finish the file with `footer`. */
tdw_status tdw_writer_close(tdw_writer *writer, const char *footer);

#endif
