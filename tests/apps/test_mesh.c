/* Reading Gmsh files, checking meshes and assigning materials. */
#include "apps/box_mesh.h"
#include "apps/input.h"
#include "sweep/boundary.h"
#include "sweep/gmsh.h"
#include "sweep/material.h"

/* One mesh in each format: elements 70 and 9 share a face and have opposite orientations. In a
 * binary file, a word after 'i', 'z' or 'd' is an int, a size_t or a double, and ';' is nothing. */
#define NAMES                                                                                      \
    "$PhysicalNames\n3\n2 1 \"skin\"\n3 1 \"fuel rod\"\n3 2 \"water\"\n$EndPhysicalNames\n"
static const char version_2[] = NAMES
    "$Nodes\n5\ni10 d0 d0 d0;i20 d1 d0 d0;i30 d0 d1 d0;i500 d1 d1 d1;i40 d0 d0 d1;\n$EndNodes\n"
    "$Elements\n3\n";
static const char *const version_2_elements[] = {
    "1 2 2 1 1 10 20 30\n70 4 2 1 5 10 20 30 40\n9 4 2 2 6 30 20 40 500\n$EndElements\n",
    "i2 i1 i2 i1 i1 i1 i10 i20 i30;i4 i2 i2 i70 i1 i5 i10 i20 i30 i40;i9 i2 i6 i30 i20 i40 i500;\n"
    "$EndElements\n"};
static const char version_4[] =
    NAMES "$Entities\nz1 z0 z0 z2;i1 d0 d0 d0 z0;i5 d0 d0 d0 d1 d1 d1 z2 i1 i3 z1 i-1;"
          "i6 d0 d0 d0 d1 d1 d1 z2 i2 i3 z0;\n$EndEntities\n$Periodic\nz0 d1;\n$EndPeriodic\n"
          "$Nodes\nz2 z5 z10 z500;i2 i1 i1 z2;z500;z10;d1 d1 d1 d7 d8;d0 d0 d0 d7 d8;"
          "i3 i5 i0 z3;z20;z30;z40;d1 d0 d0;d0 d1 d0;d0 d0 d1;\n$EndNodes\n"
          "$Elements\nz3 z3 z1 z70;i2 i1 i2 z1;z1 z10 z20 z30;i3 i5 i4 z1;z70 z10 z20 z30 z40;"
          "i3 i6 i4 z1;z9 z30 z20 z40 z500;\n$EndElements\n";

enum encoding { ASCII, NATIVE, SWAPPED, ENCODINGS };

struct file {
    char bytes[2048];
    size_t size;
};

static void append_number(struct file *file, char kind, double value, bool swapped)
{
    int32_t narrow = (int32_t)value;
    int64_t wide = (int64_t)value;
    const char *bytes = kind == 'i'   ? (char *)&narrow
                        : kind == 'z' ? (char *)&wide
                                      : (char *)&value;
    size_t size = kind == 'i' ? sizeof narrow : sizeof wide;
    for (size_t k = 0; k < size; k++)
        file->bytes[file->size++] = bytes[swapped ? size - 1 - k : k];
}

static void append(struct file *file, const char *text, enum encoding encoding)
{
    while (*text) {
        bool number = strchr("izd", *text) && text[1] && strchr("-0123456789", text[1]);
        char *end = NULL;
        if (number && encoding != ASCII) {
            append_number(file, *text, strtod(text + 1, &end), encoding == SWAPPED);
            text = end + 1;
        } else {
            text += number;
            file->bytes[file->size++] = (char)(*text == ';' ? '\n' : *text);
            text++;
        }
    }
}

static struct file sample(bool newer, enum encoding encoding)
{
    struct file file = {0};
    append(&file, newer ? "$MeshFormat\n4.1" : "$MeshFormat\n2.2", encoding);
    append(&file, encoding == ASCII ? " 0 8" : " 1 8\ni1;", encoding);
    append(&file, "\n$EndMeshFormat\n", encoding);
    append(&file, newer ? version_4 : version_2, encoding);
    append(&file, newer ? "" : version_2_elements[encoding != ASCII], encoding);
    return file;
}

static struct mesh mesh;

static bool read_file(const struct file *file)
{
    struct scanner scanner;
    mesh_free(&mesh);
    bool fine = scan_memory(&scanner, file->bytes, file->size) && gmsh_read(&scanner, &mesh);
    scanner_close(&scanner);
    return fine;
}

static bool assign(const char *first, const char *second, int32_t material_of[2])
{
    struct material materials[2];
    return material_parse(first, &materials[0]) &&
           (!second || material_parse(second, &materials[1])) &&
           materials_assign(&mesh, materials, second ? 2 : 1, material_of);
}

static void every_format_gives_the_same_mesh(void **state)
{
    (void)state;
    for (int k = 0; k < 2 * ENCODINGS; k++) {
        struct file file = sample(k % 2, (enum encoding)(k / 2));
        assert_works(read_file(&file));
        assert_int_equal(mesh.elements.count, 2);
        const struct element *first = mesh_element(&mesh, 0), *second = mesh_element(&mesh, 1);
        assert_true(first->tag == 9 && second->tag == 70);
        assert_true(first->neighbour[3] == 1 && second->neighbour[0] == 0);
        assert_true(first->neighbour_face[3] == 0 && first->neighbour[0] == VACUUM);
        struct tetrahedron shape = mesh_shape(&mesh, 0);
        assert_near(fabs(signed_volume(&shape)), 1.0 / 3, 1e-15);
        int32_t material_of[2];
        assert_works(assign("fuel rod:1,0,0", "2:1,0,0", material_of));
        assert_true(material_of[0] == 1 && material_of[1] == 0);
    }
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    for (int k = 0; k < 2 * ENCODINGS; k++) {
        struct file file = sample(k % 2, (enum encoding)(k / 2));
        for (file.size -= 2; file.size > 0; file.size--)
            assert_refused(read_file(&file), "input: ");
    }
}

static void damaged_files_give_a_mesh_or_a_message(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int k = 0; k < 6000; k++) {
        struct file file = sample(k % 2, (enum encoding)(k / 2 % ENCODINGS));
        damage(file.bytes, file.size, &seed);
        if (!read_file(&file))
            assert_memory_equal(failure_message(), "input", 5);
    }
}

static void faults_name_their_line_or_element(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1\n5 5 0 1 2 3 4 5 6 7 7\n", "line 16: element 5 is a hexahedron"},
        {"1\n5 11 0 1 2 3 4\n", "element 5 is a second-order tetrahedron"},
        {"1\n5 4 0 1 2 3\n", "line 16: expected a node tag, but the line ends"},
        {"1\n5 2 0 1 2 3\n", "no tetrahedra"},
        {"1\n5 4 0 1 2 3 99\n", "element 5 uses node 99"},
        {"1\n5 4 0 1 2 3 7\n", "element 5 is flat"},
        {"1\n5 4 0 1 2 3 3\n", "element 5 is flat"},
        {"2\n5 4 0 1 2 3 4\n5 4 0 1 2 3 5\n", "element 5 is defined twice"},
        {"2\n5 4 0 1 2 3 4\n6 4 0 4 3 2 1\n", "elements 5 and 6 have the same nodes"},
        {"2\n5 4 0 1 2 3 4\n6 4 0 1 2 3 6\n", "elements 5 and 6 overlap"},
        {"3\n5 4 0 1 2 3 4\n6 4 0 1 2 3 6\n7 4 0 1 2 3 5\n", "elements 5, 6 and 7 share a face"},
        {"999999999999999\n5 4 0 1 2 3 4\n", "line 17: expected an element tag"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        struct file file = {0};
        append(&file,
               "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n7\n1 0 0 0\n2 1 0 0\n3 0 1 0\n"
               "4 0 0 1\n5 0 0 -1\n6 0 0 2\n7 1 1 0\n$EndNodes\n$Elements\n",
               ASCII);
        append(&file, cases[k][0], ASCII);
        append(&file, "$EndElements\n", ASCII);
        assert_refused(read_file(&file), cases[k][1]);
    }
}

static void each_element_needs_exactly_one_material(void **state)
{
    (void)state;
    struct file file = sample(true, ASCII);
    int32_t material_of[2];
    assert_works(read_file(&file) && assign("water:1,0,0", "all:1,0,0", material_of));
    assert_true(material_of[0] == 0 && material_of[1] == 1);
    assert_works(assign("3:1,0,0", NULL, material_of));
    assert_refused(assign("1:1,0,0", NULL, material_of),
                   "element 9 has no material: it is in physical group 2 (water)");
    assert_refused(assign("1:1,0,0", "3:1,0,0", material_of), "cover the same elements");
    assert_refused(assign("skin:1,0,0", NULL, material_of), "it has 1 (fuel rod), 3, 2 (water)");
    assert_refused(assign("all:-1,0,0", NULL, material_of), "cannot be negative");
    assert_refused(assign("all:1,2,0", NULL, material_of), "cannot be larger");
    assert_refused(assign("all:1,0", NULL, material_of), "expected TAG:");
}

static void a_mirror_needs_a_face_in_its_plane(void **state)
{
    (void)state;
    struct file file = sample(false, ASCII);
    assert_works(read_file(&file) && boundary_reflect(&mesh, 0, MESHERS_TOLERANCE));
    assert_int_equal(mesh_element(&mesh, 1)->neighbour[1], mirror_boundary(0));
    assert_refused(boundary_reflect(&mesh, 1, MESHERS_TOLERANCE), "--reflect xmax: no face");
}

enum { ZMIN = 4 };

/* A box of 4^3 cubes, whose floor is `height` higher from the middle on. */
static void make_stepped_floor(double height)
{
    mesh_free(&mesh);
    assert_works(mesh_make_box(&mesh, 4));
    for (int64_t k = 0; k < mesh.points.count; k++) {
        double *place = mesh_point(&mesh, k)->place;
        place[2] += place[2] == 0 && place[0] >= BOX_WIDTH / 2 ? height : 0;
    }
}

static int count_mirror_faces(void)
{
    int count = 0;
    for (int64_t side = 0; side < 4 * mesh.elements.count; side++)
        count += mesh_element(&mesh, side / 4)->neighbour[side % 4] == mirror_boundary(ZMIN);
    return count;
}

static void a_doubtful_mirror_is_refused_until_a_tolerance_settles_it(void **state)
{
    (void)state;
    static const struct {
        double height, tolerance;
        int faces;
    } cases[] = {
        {1e-5, MESHERS_TOLERANCE, 32}, {5, MESHERS_TOLERANCE, 8}, {0.01, 0.02, 32}, {0.01, 0, 8}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        make_stepped_floor(cases[k].height);
        assert_works(boundary_reflect(&mesh, ZMIN, cases[k].tolerance));
        assert_int_equal(count_mirror_faces(), cases[k].faces);
    }
    make_stepped_floor(0.01);
    assert_refused(boundary_reflect(&mesh, ZMIN, MESHERS_TOLERANCE),
                   "is 0.01 from the plane z = 0");
}

/* A box of 3^3 cubes, and one of 2^3 with its own nodes, scaled and then moved along each axis. */
static bool two_boxes_are_allowed(double scale, double x, double y_and_z)
{
    struct mesh other;
    mesh_free(&mesh);
    assert_works(mesh_make_box(&mesh, 3) && mesh_make_box(&other, 2));
    int64_t points = mesh.points.count;
    for (int64_t k = 0; k < other.points.count; k++) {
        struct point *point = list_add(&mesh.points, sizeof *point);
        point->tag = points + k;
        for (int axis = 0; axis < 3; axis++)
            point->place[axis] = scale * mesh_point(&other, k)->place[axis] + (axis ? y_and_z : x);
    }
    for (int64_t k = 0; k < other.elements.count; k++) {
        struct element *element = list_add(&mesh.elements, sizeof *element);
        *element = (struct element){.tag = mesh.elements.count};
        for (int vertex = 0; vertex < 4; vertex++)
            element->point[vertex] = points + mesh_element(&other, k)->point[vertex];
    }
    mesh_free(&other);
    assert_works(mesh_finish(&mesh));
    return boundary_check_joined(&mesh);
}

static void volumes_that_touch_without_sharing_nodes_are_refused(void **state)
{
    (void)state;
    assert_refused(two_boxes_are_allowed(1, 100, 0), "touch or overlap at 99.9999,");
    assert_refused(two_boxes_are_allowed(1, 100 + 5e-8, 0), "BooleanFragments");
    assert_refused(two_boxes_are_allowed(0.01, 100, 41), "touch or overlap at 99.9999,41.");
    assert_refused(two_boxes_are_allowed(0.05, 45, 47), "touch or overlap");
    assert_works(two_boxes_are_allowed(1, 100.01, 0));
    assert_works(two_boxes_are_allowed(1, 100, 100));
}

/* Element 9 is in group 2, and element 70 in group 1. */
static void name_groups(const char *first, const char *second)
{
    struct file file = sample(false, ASCII);
    assert_works(read_file(&file));
    struct group_name *names = mesh.group_names.items;
    snprintf(names[0].name, sizeof names[0].name, "%s", first);
    snprintf(names[1].name, sizeof names[1].name, "%s", second);
}

static void a_tag_with_two_readings_is_refused_and_each_can_be_asked_for(void **state)
{
    (void)state;
    int32_t material_of[2];
    name_groups("2", "1");
    assert_refused(assign("2:1,0,0", "1:1,0,0", material_of),
                   "volume 2 (1), by its number, or volume 1 (2), by its name");
    assert_works(assign("name=2:1,0,0", "name=1:1,0,0", material_of) && material_of[1] == 0);
    assert_works(assign("number=2:1,0,0", "number=1:1,0,0", material_of) && material_of[1] == 1);
    name_groups("1", "235");
    assert_works(assign("1:1,0,0", "235:1,0,0", material_of) && material_of[1] == 0);
    name_groups("all", "water");
    assert_refused(assign("all:1,0,0", NULL, material_of), "write name=all");
    assert_works(assign("all:1,0,0", "water:1,0,0", material_of) && material_of[1] == 0);
}

static void entities_and_nodes_may_wrap_over_lines(void **state)
{
    (void)state;
    for (const char *gap = " \n"; *gap; gap++) {
        struct file file = sample(true, ASCII);
        for (char *c = strstr(file.bytes, "$Entities"); c < strstr(file.bytes, "$Elements"); c++)
            if (strchr(" \n", *c) && strchr("0123456789", c[-1]) && c[1] != '$' && c[1] != '\n')
                *c = *gap;
        int32_t material_of[2];
        assert_works(read_file(&file) && assign("fuel rod:1,0,0", "2:1,0,0", material_of));
        assert_true(material_of[0] == 1 && material_of[1] == 0);
        struct tetrahedron shape = mesh_shape(&mesh, 0);
        assert_near(fabs(signed_volume(&shape)), 1.0 / 3, 1e-15);
    }
}

static void format_1_is_named(void **state)
{
    (void)state;
    struct file file = {0};
    append(&file, "$NOD\n1\n1 0 0 0\n$ENDNOD\n$ELM\n0\n$ENDELM\n", ASCII);
    assert_refused(read_file(&file), "line 1: format 1 is not supported");
}

enum { BOX_SIDE = 5, BOX_CELLS = 6 * BOX_SIDE * BOX_SIDE * BOX_SIDE };

/* Put the ranks' shares of the box one after another. */
static void join_shares(unsigned reflecting, int ranks, struct cell *cells)
{
    struct box_spec spec = {BOX_SIDE, reflecting, &(struct material){.tag = "1"}, 1};
    int32_t count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        struct domain domain;
        assert_works(box_make_domain(&spec, rank, ranks, &domain));
        assert_int_equal(domain.first, count);
        assert_in_range(domain.count, BOX_CELLS / ranks, BOX_CELLS / ranks + 1);
        for (int32_t k = 0; k < domain.count; k++) {
            assert_int_equal(domain.element_of[k] + 1, domain.cells[k].tag);
            cells[count++] = domain.cells[k];
        }
        domain_free(&domain);
    }
    assert_int_equal(count, BOX_CELLS);
}

static void shares_of_the_box_are_even_and_fit_together_as_the_whole_mesh_does(void **state)
{
    (void)state;
    static struct cell cells[BOX_CELLS];
    struct mesh whole;
    assert_works(mesh_make_box(&whole, BOX_SIDE) && boundary_reflect(&whole, 1, 0) &&
                 boundary_reflect(&whole, 4, 0));
    for (int ranks = 1; ranks < 2 * BOX_CELLS; ranks = 3 * ranks + 1) {
        bool seen[BOX_CELLS] = {false};
        join_shares(1 << 1 | 1 << 4, ranks, cells);
        for (const struct cell *cell = cells; cell < cells + BOX_CELLS; cell++) {
            const struct element *element = mesh_element(&whole, cell->tag - 1);
            struct tetrahedron shape = mesh_shape(&whole, cell->tag - 1);
            assert_false(seen[cell->tag - 1]);
            seen[cell->tag - 1] = true;
            assert_memory_equal(&cell->shape, &shape, sizeof shape);
            assert_memory_equal(cell->neighbour_face, element->neighbour_face, 4);
            for (int face = 0; face < 4; face++) {
                int32_t across = cell->neighbour[face];
                assert_int_equal(across < 0 ? across : cells[across].tag - 1,
                                 element->neighbour[face]);
            }
        }
    }
    mesh_free(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_mesh),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(damaged_files_give_a_mesh_or_a_message),
        cmocka_unit_test(shares_of_the_box_are_even_and_fit_together_as_the_whole_mesh_does),
        cmocka_unit_test(faults_name_their_line_or_element),
        cmocka_unit_test(each_element_needs_exactly_one_material),
        cmocka_unit_test(a_mirror_needs_a_face_in_its_plane),
        cmocka_unit_test(a_doubtful_mirror_is_refused_until_a_tolerance_settles_it),
        cmocka_unit_test(volumes_that_touch_without_sharing_nodes_are_refused),
        cmocka_unit_test(a_tag_with_two_readings_is_refused_and_each_can_be_asked_for),
        cmocka_unit_test(entities_and_nodes_may_wrap_over_lines),
        cmocka_unit_test(format_1_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
