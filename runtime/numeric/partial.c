/* What is done to each component of an accumulator. */
#include "numeric/partial.h"

#include "numeric/exact.h"

static bool is_all_zero(const char *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

void tdw_write_identity(const tdw_algebra *algebra, char *accumulator)
{
    const tdw_algebra *inner = algebra->inner;
    if (algebra->kind == TDW_KIND_STRUCT) {
        for (int64_t k = 0; k < algebra->length; k++)
            tdw_write_identity(&inner[k], accumulator + inner[k].offset);
    } else if (algebra->kind != TDW_KIND_ARRAY) {
        tdw_copy(accumulator, algebra->identity, algebra->size);
    } else if (is_all_zero(inner->identity, inner->size)) {
        memset(accumulator, 0, algebra->size);
    } else {
        memcpy(accumulator, inner->identity, inner->size);
        for (size_t filled = inner->size; filled < algebra->size; filled *= 2)
            memcpy(accumulator + filled, accumulator, TDW_MIN(filled, algebra->size - filled));
    }
}

static void import(const tdw_algebra *algebra, char *accumulator, const char *initial)
{
    if (!tdw_algebra_has(algebra, TDW_ANY_EXACT)) {
        tdw_copy(accumulator, initial, algebra->size);
    } else if (algebra->kind == TDW_KIND_EXACT) {
        double value = 0;
        memcpy(&value, initial, sizeof value);
        tdw_write_identity(algebra, accumulator);
        tdw_exact_sum_add((tdw_exact_sum *)accumulator, value);
    } else {
        for (int64_t k = 0; k < algebra->length; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            import(part.algebra, accumulator + part.offset, initial + part.result_offset);
        }
    }
}

void tdw_partial_import(const tdw_algebra *algebra, char *partial, const void *initial)
{
    partial[algebra->size] = (char)(initial != NULL);
    if (initial)
        import(algebra, partial, initial);
}

static void export_one(const tdw_algebra *algebra, const char *accumulator, char *result)
{
    if (algebra->kind == TDW_KIND_STRUCT) {
        for (const tdw_algebra *part = algebra->inner; part < algebra->inner + algebra->length;
             part++)
            tdw_export(part, accumulator + part->offset, 1, result + part->result_offset);
    } else if (algebra->kind == TDW_KIND_EXACT) {
        double value = tdw_exact_sum_round((const tdw_exact_sum *)accumulator);
        memcpy(result, &value, sizeof value);
    } else {
        if (result != accumulator)
            tdw_copy(result, accumulator, algebra->size);
        tdw_canonicalise(algebra->operation, algebra->type, result);
    }
}

void tdw_export(const tdw_algebra *algebra, const char *accumulators, int64_t count, char *results)
{
    if (algebra->kind == TDW_KIND_ARRAY) {
        tdw_export(algebra->inner, accumulators, count * algebra->length, results);
    } else if (count > 1 && tdw_algebra_is_plain(algebra) && tdw_types[algebra->type].real_size) {
        tdw_canonicalise_array(algebra->set, algebra->operation, algebra->type, results,
                               accumulators, count);
    } else if (algebra->kind == TDW_KIND_CUSTOM || (count > 1 && tdw_algebra_is_plain(algebra))) {
        if (results != accumulators)
            memcpy(results, accumulators, (size_t)count * algebra->size);
    } else {
        for (size_t k = 0; k < (size_t)count; k++)
            export_one(algebra, accumulators + k * algebra->size,
                       results + k * algebra->result_size);
    }
}

tdw_status tdw_partial_export(const tdw_algebra *algebra, const char *partial, void *result)
{
    if (!tdw_partial_is_set(algebra, partial))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the input is empty and the monoid has no identity: give an initial value");
    tdw_export(algebra, partial, 1, result);
    return TDW_OK;
}

void tdw_carry_exact_sums(const tdw_algebra *algebra, char *accumulator)
{
    if (algebra->kind == TDW_KIND_EXACT)
        tdw_exact_carry((tdw_exact_sum *)accumulator);
    else if (tdw_algebra_has(algebra, TDW_ANY_EXACT))
        for (int64_t k = 0; k < algebra->length; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            tdw_carry_exact_sums(part.algebra, accumulator + part.offset);
        }
}

void tdw_shift_locations(const tdw_algebra *algebra, char *accumulator, int64_t distance)
{
    if (algebra->kind == TDW_KIND_LOCATED) {
        tdw_located *located = (tdw_located *)accumulator;
        located->location += located->location == TDW_NO_LOCATION ? 0 : distance;
    } else if (tdw_algebra_has(algebra, TDW_ANY_LOCATED)) {
        for (int64_t k = 0; k < algebra->length; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            tdw_shift_locations(part.algebra, accumulator + part.offset, distance);
        }
    }
}
