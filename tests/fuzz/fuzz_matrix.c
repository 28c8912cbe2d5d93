/* libFuzzer on the Matrix Market reader: any input is refused, or gives a sound triangle. */
#include "fuzz/input.h"
#include "trisolve/triangle.h"

enum { COLUMN_ROWS = 3 };

static void check_triangle(const struct triangle *triangle)
{
    for (int64_t row = 0; row < triangle->rows; row++) {
        const double *diagonal = &triangle->diagonal[row * triangle->width];
        insist(diagonal[0] != 0 || diagonal[triangle->width - 1] != 0);
        for (int64_t entry = triangle->row_start[row], previous = -1;
             entry < triangle->row_start[row + 1]; previous = triangle->column[entry++])
            insist(previous < triangle->column[entry] && triangle->column[entry] < row);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct scanner scanner;
    for (int upper = 0; upper < 2; upper++) {
        /* With a unit diagonal, a short file rightly asks for any amount of memory. */
        struct triangle_options options = {.upper = upper, .unit_diagonal = false};
        struct triangle triangle = {0};
        if (finish_reading(&scanner, start_reading(&scanner, bytes, size) &&
                                         triangle_read(&scanner, options, &triangle)))
            check_triangle(&triangle);
        triangle_free(&triangle);
    }

    double *column = NULL;
    bool is_complex;
    finish_reading(&scanner, start_reading(&scanner, bytes, size) &&
                                 column_read(&scanner, COLUMN_ROWS, &column, &is_complex));
    free(column);
    return 0;
}
