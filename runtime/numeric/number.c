/* Settling results. */
#include "numeric/number.h"

void tdw_settle_all(tdw_operation operation, tdw_type type, char *numbers, size_t stride,
                    int64_t count)
{
    const tdw_type_facts *facts = &tdw_types[type];
    const size_t size = facts->real_size;
    const void *nan = size == sizeof(float) ? (void *)&(float){NAN} : &(double){NAN};
    for (; count > 0; count--, numbers += stride) {
        for (char *part = numbers; size && part < numbers + facts->size; part += size) {
            double value = tdw_real_part(facts, part);
            if (isnan(value))
                memcpy(part, nan, size);
            else if (value == 0 && operation == TDW_OP_SUM)
                memset(part, 0, size);
        }
    }
}
