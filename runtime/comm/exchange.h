/* Sending records to ranks that do not know who will write to them. Time and memory follow the
 * records and their destinations, not the number of ranks. */
#ifndef TDW_COMM_EXCHANGE_H
#define TDW_COMM_EXCHANGE_H

#include "comm/comm.h"

/* Records of `width` words, each with the rank that it goes to or came from. */
typedef struct tdw_mail {
    int32_t count, width;
    int32_t *rank;
    int64_t *words;
} tdw_mail;

/* Make room for `capacity` records. Free the mail whatever this returns. */
tdw_status tdw_mail_create(tdw_mail *mail, int64_t capacity, int32_t width);
void tdw_mail_free(tdw_mail *mail);

static inline int64_t *tdw_mail_record(const tdw_mail *mail, int32_t record)
{
    return &mail->words[(size_t)record * (size_t)mail->width];
}

/* Append a record, and return its words to fill in. */
static inline int64_t *tdw_mail_add(tdw_mail *mail, int32_t rank)
{
    mail->rank[mail->count] = rank;
    return tdw_mail_record(mail, mail->count++);
}

enum { TDW_MAIL_RANK = -1 };

/* Point `order` at the records' numbers, sorted stably by one of their words or by their rank. */
tdw_status tdw_mail_sort(const tdw_mail *mail, int32_t word, int32_t **order);

tdw_status tdw_mail_swap(tdw_comm *comm, tdw_status status, tdw_mail *mail);

/* Collective. Agree on `status`, and replace the mail with what was sent here: by sender, and from
 * each in the order that it gave. Free the mail whatever this returns. */
static inline tdw_status tdw_exchange(tdw_comm *comm, tdw_status status, tdw_mail *mail)
{
    tdw_status agreed = comm->ranks > 1 ? tdw_mail_swap(comm, status, mail) : status;
    return agreed == TDW_OK ? status : agreed; /* as in tdw_comm_agree_on() */
}

#endif
