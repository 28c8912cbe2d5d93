/* A binary heap of events. */
#include "scaling/agenda.h"

#include "base/memory.h"

tdw_status agenda_add(struct agenda *agenda, struct event event)
{
    TRY(TDW_GROW(agenda->events, agenda->capacity, agenda->count + 1));
    int64_t hole = agenda->count++;
    for (; hole > 0 && agenda->events[(hole - 1) / 2].time > event.time; hole = (hole - 1) / 2)
        agenda->events[hole] = agenda->events[(hole - 1) / 2];
    agenda->events[hole] = event;
    return TDW_OK;
}

struct event agenda_take(struct agenda *agenda)
{
    struct event *events = agenda->events, first = events[0], last = events[--agenda->count];
    int64_t hole = 0;
    for (int64_t child; (child = 2 * hole + 1) < agenda->count; hole = child) {
        child += child + 1 < agenda->count && events[child + 1].time < events[child].time;
        if (events[child].time >= last.time)
            break;
        events[hole] = events[child];
    }
    events[hole] = last;
    return first;
}
