/* Reading triangles from Matrix Market files. */
#include "apps/input.h"
#include "trisolve/triangle.h"

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"

static const struct triangle_options lower = {0}, upper = {.upper = true},
                                     unit = {.unit_diagonal = true};

/* The latest triangle, as "(row,column)=value" from 1 in the file's numbering. */
static char listing[1024];

static void list_entry(const struct triangle *triangle, int64_t row, int64_t column,
                       const double *value)
{
    size_t used = strlen(listing);
    snprintf(listing + used, sizeof listing - used,
             triangle->width == 2 ? "%d,%d=%.17g%+gi " : "%d,%d=%.17g ",
             (int)triangle_flip(triangle, row) + 1, (int)triangle_flip(triangle, column) + 1,
             value[0], value[triangle->width - 1]);
}

static bool read_bytes(const char *bytes, size_t size, struct triangle_options options)
{
    struct scanner scanner;
    struct triangle triangle = {0};
    bool fine = scan_memory(&scanner, bytes, size) && triangle_read(&scanner, options, &triangle);
    listing[0] = '\0';
    for (int64_t row = 0; fine && row < triangle.rows; row++) {
        for (int64_t k = triangle.row_start[row]; k < triangle.row_start[row + 1]; k++) {
            assert_true(triangle.column[k] >= 0 && triangle.column[k] < row);
            list_entry(&triangle, row, triangle.column[k], &triangle.value[k * triangle.width]);
        }
        list_entry(&triangle, row, row, &triangle.diagonal[row * triangle.width]);
    }
    scanner_close(&scanner);
    triangle_free(&triangle);
    return fine;
}

static void expect(const char *text, struct triangle_options options, const char *entries)
{
    assert_works(read_bytes(text, strlen(text), options));
    assert_string_equal(listing, entries);
}

static void each_field_and_symmetry_gives_its_triangle(void **state)
{
    (void)state;
    static const char general[] = GENERAL "2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 4\n";
    expect(general, lower, "1,1=1 2,1=3 2,2=4 ");
    expect(general, upper, "2,2=4 1,2=2 1,1=1 ");
    expect(general, unit, "1,1=1 2,1=3 2,2=1 ");
    expect(BANNER "coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 2\n", upper,
           "2,2=1 1,2=1 1,1=1 ");
    expect(BANNER "coordinate integer skew-symmetric\n2 2 1\n1 2 5\n", unit, "1,1=1 2,1=-5 2,2=1 ");
    expect(BANNER "coordinate complex hermitian\n2 2 3\n1 1 1 0\n2 1 2 3\n2 2 4 0\n", upper,
           "2,2=4+0i 1,2=2-3i 1,1=1+0i ");
    expect(BANNER "coordinate complex symmetric\n2 2 1\n1 2 2 3\n", unit,
           "1,1=1+0i 2,1=2+3i 2,2=1+0i ");
    expect(BANNER "array real general\n2 2\n1\n0\n3\n4\n", lower, "1,1=1 2,2=4 ");
    expect(BANNER "array real symmetric\n2 2\n1\n2\n3\n", upper, "2,2=3 1,2=2 1,1=1 ");
    expect(BANNER "array real skew-symmetric\n3 3\n5\n6\n7\n", unit,
           "1,1=1 2,1=5 2,2=1 3,1=6 3,2=7 3,3=1 ");
    expect(GENERAL "0 0 0\n", lower, "");
}

static void repeats_add_up_to_the_same_bits_in_any_order(void **state)
{
    (void)state;
    static const char sums[] = "1,1=3 2,1=0.60000000000000009 2,2=1 ";
    expect(GENERAL "2 2 6\n1 1 1\n2 1 .1\n2 1 .2\n2 1 .3\n2 2 1\n1 1 2\n", lower, sums);
    expect(GENERAL "2 2 6\n2 2 1\n2 1 .3\n1 1 2\n2 1 .2\n2 1 .1\n1 1 1\n", lower, sums);
}

static void the_way_a_file_was_saved_does_not_matter(void **state)
{
    (void)state;
    expect("\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real GENERAL \r\n% note\r\n\r\n"
           " 1\t1  1\r\n%\r\n1 1 +2.5E0\r\n\r\n",
           lower, "1,1=2.5 ");
    expect(BANNER "coordinate real general\r1 1 1\r1 1 2.5", lower, "1,1=2.5 ");
}

static void faults_name_their_line_or_row(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1 1 1\n", "line 1: expected the banner"},
        {BANNER "coordinate double general\n", "line 1: expected real, integer"},
        {BANNER "coordinate\xc2\xa0real general\n", "no-break spaces"},
        {BANNER "array unsigned-integer skew-symmetric\n", "unsigned values have no negatives"},
        {BANNER "array pattern general\n", "line 1: a pattern needs"},
        {GENERAL "2 3 0\n", "line 2: the matrix is 2 x 3"},
        {GENERAL "2 2 2\n1 1 1\n", "line 4: the file ends after 1 of 2"},
        {GENERAL "1 1 1\n1 1 1\n1 1 1\n", "line 4: there are more entries"},
        {GENERAL "2 2 1\n0 1 1\n", "line 3: expected a row from 1 to 2, found 0"},
        {GENERAL "2 2 1\n1 3 1\n", "line 3: expected a column from 1 to 2"},
        {GENERAL "1 1 1\n1 1\n", "line 3: expected a finite value, but the line ends"},
        {GENERAL "1 1 1\n1 1 1 0\n", "line 3: expected the end of the line"},
        {BANNER "coordinate integer general\n1 1 1\n1 1 1.5\n", "line 3: the banner says integer"},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
         "line 4: this entry and line 3"},
        {BANNER "coordinate real skew-symmetric\n1 1 1\n1 1 1\n", "must be zero"},
        {BANNER "coordinate complex hermitian\n1 1 1\n1 1 1 1\n", "must be real"},
        {GENERAL "4 4 3\n4 4 0\n3 3 1\n1 1 1\n", "row 2 has no diagonal entry"},
        {GENERAL "3 3 3\n1 1 1\n2 2 1\n2 2 -1\n", "row 2 has a zero diagonal entry"},
        {GENERAL "1 1 2\n1 1 1e308\n1 1 1e308\n", "row 1 overflow"},
        {GENERAL "2000000000 2000000000 1\n1 1 1\n", "row 2 has no diagonal entry"},
        {GENERAL "2000000001 2000000001 1\n", "line 2: expected a number of rows from 0 to"},
        {GENERAL "9 9 999999999999999999\n", "ends after 0 of"},
        {BANNER "array real general\n2000000000 2000000000\n1\n", "ends after 1 of"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_refused(read_bytes(cases[k][0], strlen(cases[k][0]), lower), cases[k][1]);
        assert_refused(read_bytes(cases[k][0], strlen(cases[k][0]), upper), cases[k][1]);
    }
}

static void damaged_files_give_a_triangle_or_a_message(void **state)
{
    (void)state;
    static const char text[] = BANNER "coordinate real symmetric\n3 3 6\n"
                                      "1 1 1.5\n2 1 -2e1\n3 1 .25\n2 2 4\n3 2 5\n3 3 6\n";
    uint64_t seed = 2;
    for (int k = 0; k < 5000; k++) {
        char copy[sizeof text];
        damage(memcpy(copy, text, sizeof text), sizeof text - 1, &seed);
        if (!read_bytes(copy, sizeof text - 1, k % 2 ? lower : upper))
            assert_memory_equal(failure_message(), "input", 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_and_symmetry_gives_its_triangle),
        cmocka_unit_test(repeats_add_up_to_the_same_bits_in_any_order),
        cmocka_unit_test(the_way_a_file_was_saved_does_not_matter),
        cmocka_unit_test(faults_name_their_line_or_row),
        cmocka_unit_test(damaged_files_give_a_triangle_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
