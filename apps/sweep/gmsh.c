/* The Gmsh reader. A section is a series of records of numbers. In an ASCII file a record is a
 * line, or may wrap in some sections. In a binary one the numbers follow each other, so one parser
 * serves both. */
#include "sweep/gmsh.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TETRAHEDRON = 4, SECTION_NAME_BYTES = 64 };

/* The nodes of each type of point, line and surface element, up to the fifth order. */
static const uint8_t nodes_to_skip[] = {
    [15] = 1, [1] = 2,   [8] = 3,   [26] = 4,  [27] = 5,  [28] = 6,  [2] = 3,  [9] = 6,
    [20] = 9, [21] = 10, [22] = 12, [23] = 15, [24] = 15, [25] = 21, [3] = 4,  [10] = 9,
    [16] = 8, [36] = 16, [37] = 25, [38] = 36, [39] = 12, [40] = 16, [41] = 20};

static const char *const type_names[] = {
    [5] = "a hexahedron", [6] = "a prism", [7] = "a pyramid", [11] = "a second-order tetrahedron"};

struct reader {
    struct scanner *scanner;
    struct mesh *mesh;
    bool version_4, binary, swapped;
    bool wraps;        /* In this section, line ends are like any other space. */
    size_t size_bytes; /* Of a binary count or tag: an int in format 2.2, a size_t in 4.1. */
};

static bool start_record(struct reader *reader)
{
    return reader->binary || reader->wraps || scan_line(reader->scanner);
}

static bool end_record(struct reader *reader)
{
    return reader->binary || reader->wraps || scan_line_end(reader->scanner);
}

static bool start_word(struct reader *reader)
{
    return !reader->wraps || *reader->scanner->cursor || scan_line(reader->scanner);
}

union binary_number {
    int32_t narrow;
    int64_t wide;
    double real;
};

static bool read_binary(struct reader *reader, const char *what, size_t size,
                        union binary_number *number)
{
    CHECK(scan_bytes(reader->scanner, what, number, size));
    if (reader->swapped && size == sizeof number->narrow)
        number->narrow = (int32_t)__builtin_bswap32((uint32_t)number->narrow);
    else if (reader->swapped)
        number->wide = (int64_t)__builtin_bswap64((uint64_t)number->wide);
    return true;
}

static bool read_whole(struct reader *reader, const char *what, size_t size, int64_t lowest,
                       int64_t highest, int64_t *value)
{
    if (!reader->binary)
        return start_word(reader) && scan_integer(reader->scanner, what, lowest, highest, value);
    union binary_number number = {0};
    CHECK(read_binary(reader, what, size, &number));
    *value = size == sizeof number.narrow ? number.narrow : number.wide;
    return (*value >= lowest && *value <= highest) ||
           scanner_failure(reader->scanner, "%" PRId64 " is out of range for %s", *value, what);
}

static bool read_int(struct reader *reader, const char *what, int64_t *value)
{
    return read_whole(reader, what, sizeof(int32_t), -INT32_MAX, INT32_MAX, value);
}

static bool read_size(struct reader *reader, const char *what, int64_t *value)
{
    return read_whole(reader, what, reader->size_bytes, 0, INT64_MAX, value);
}

static bool read_coordinates(struct reader *reader, int64_t count, double *values)
{
    static const char what[] = "a finite coordinate";
    for (int64_t k = 0; k < count; k++) {
        union binary_number number = {0};
        CHECK(reader->binary
                  ? read_binary(reader, what, sizeof number.real, &number)
                  : start_word(reader) && scan_real(reader->scanner, what, &number.real));
        values[k] = number.real;
        if (!isfinite(number.real))
            return scanner_failure(reader->scanner, "expected %s, found %g", what, number.real);
    }
    return true;
}

/* A count on a line of its own, which is text even in a binary file. */
static bool read_count_line(struct scanner *scanner, const char *what, int64_t *count)
{
    return scan_line(scanner) && scan_integer(scanner, what, 0, INT64_MAX, count) &&
           scan_line_end(scanner);
}

static bool expect_line(struct scanner *scanner, const char *keyword)
{
    return scan_line(scanner) &&
           (scan_keyword(scanner, keyword) || scanner_unexpected(scanner, keyword)) &&
           scan_line_end(scanner);
}

static bool refuse_format(struct scanner *scanner, double version)
{
    return scanner_failure(scanner, "format %g is not supported: save as 2.2 or 4.1", version);
}

static bool read_format(struct reader *reader)
{
    struct scanner *scanner = reader->scanner;
    double version = 0;
    int64_t binary = 0, size = 0;
    CHECK(scan_line(scanner) && scan_real(scanner, "a version", &version));
    reader->version_4 = version == 4.1;
    if (!reader->version_4 && !(version >= 2 && version <= 2.2))
        return refuse_format(scanner, version);
    CHECK(scan_integer(scanner, "a file type", 0, 1, &binary));
    CHECK(scan_integer(scanner, "a data size", 4, 8, &size) && scan_line_end(scanner));
    reader->binary = binary;
    reader->size_bytes = reader->version_4 ? (size_t)size : sizeof(int32_t);
    if (!binary)
        return true;
    if (size != 8 && !(size == 4 && reader->version_4))
        return scanner_failure(scanner, "a data size of %" PRId64 " is not supported", size);
    uint32_t one = 0;
    CHECK(scan_bytes(scanner, "the number 1", &one, sizeof one));
    reader->swapped = one != 1;
    return one == 1 || __builtin_bswap32(one) == 1 ||
           scanner_failure(scanner, "the binary data is damaged: was the file copied as text?");
}

static bool read_physical_name(struct reader *reader)
{
    struct scanner *scanner = reader->scanner;
    int64_t dimension = 0, group = 0;
    CHECK(scan_line(scanner) && scan_integer(scanner, "a dimension", 0, 3, &dimension));
    CHECK(scan_integer(scanner, "a physical tag", -INT32_MAX, INT32_MAX, &group));
    const char *text = scanner->cursor, *close = strrchr(text, '"');
    if (*text != '"' || close == text || close - text > GROUP_NAME_BYTES)
        return scanner_unexpected(scanner, "a name of at most 255 bytes in double quotes");
    scanner->cursor = "";
    if (dimension < 3)
        return true;
    struct group_name *name = list_add(&reader->mesh->group_names, sizeof *name);
    CHECK(name);
    name->group = (int32_t)group;
    snprintf(name->name, sizeof name->name, "%.*s", (int)(close - text - 1), text + 1);
    return true;
}

static bool read_physical_names(struct reader *reader)
{
    int64_t count = 0;
    CHECK(read_count_line(reader->scanner, "a number of names", &count));
    for (int64_t k = 0; k < count; k++)
        CHECK(read_physical_name(reader));
    return true;
}

static bool read_entity(struct reader *reader, int dimension)
{
    int64_t tag = 0, count = 0, other = 0;
    /* Bounds are not used, and Gmsh writes overflowing ones for an entity that has no extent. */
    CHECK(start_record(reader) && read_int(reader, "an entity tag", &tag));
    for (int k = 0; k < (dimension == 0 ? 3 : 6); k++)
        CHECK(reader->binary ? scan_bytes(reader->scanner, "a bound", &other, sizeof(double))
                             : start_word(reader) && scan_word(reader->scanner, "a bound"));
    CHECK(read_size(reader, "a number of physical tags", &count));
    for (int64_t k = 0; k < count; k++) {
        CHECK(read_int(reader, "a physical tag", &other));
        CHECK(dimension < 3 ||
              mesh_add_membership(reader->mesh, (int32_t)tag, (int32_t)imaxabs(other)));
    }
    count = 0;
    CHECK(dimension == 0 || read_size(reader, "a number of bounding entities", &count));
    for (int64_t k = 0; k < count; k++)
        CHECK(read_int(reader, "an entity tag", &other));
    return end_record(reader);
}

static bool read_four_sizes(struct reader *reader, int64_t sizes[4])
{
    CHECK(start_record(reader));
    for (int k = 0; k < 4; k++)
        CHECK(read_size(reader, "a count or tag", &sizes[k]));
    return end_record(reader);
}

static bool read_entities(struct reader *reader)
{
    int64_t counts[4];
    reader->wraps = true;
    CHECK(read_four_sizes(reader, counts));
    for (int dimension = 0; dimension < 4; dimension++)
        for (int64_t k = 0; k < counts[dimension]; k++)
            CHECK(read_entity(reader, dimension));
    return true;
}

static bool refuse_partitions(struct reader *reader)
{
    return scanner_failure(reader->scanner, "the mesh is partitioned: save it without partitions");
}

static bool refuse_parametric_nodes(struct reader *reader)
{
    return scanner_failure(reader->scanner, "save the mesh as 4.1, or without -save_parametric");
}

/* The first record of a block in format 4.1. */
struct block {
    int64_t dimension, entity, count;
    int64_t kind; /* Whether nodes are parametric, or the type of elements. */
};

typedef bool block_reader(struct reader *reader, const struct block *block);

static bool read_blocks(struct reader *reader, const char *items, block_reader *read_block)
{
    int64_t sizes[4], found = 0;
    CHECK(read_four_sizes(reader, sizes));
    for (int64_t k = 0; k < sizes[0]; k++) {
        struct block block;
        CHECK(start_record(reader));
        CHECK(read_whole(reader, "a dimension", sizeof(int32_t), 0, 3, &block.dimension));
        CHECK(read_int(reader, "an entity tag", &block.entity));
        CHECK(read_int(reader, "a type", &block.kind));
        CHECK(read_size(reader, "a block's size", &block.count) && end_record(reader));
        CHECK(read_block(reader, &block));
        found += block.count;
    }
    return found == sizes[1] ||
           scanner_failure(reader->scanner,
                           "the blocks hold %" PRId64 " %s, not the %" PRId64 " declared", found,
                           items, sizes[1]);
}

static struct point *start_point(struct reader *reader)
{
    struct point *point = list_add(&reader->mesh->points, sizeof *point);
    return point && start_record(reader) && read_size(reader, "a node tag", &point->tag) ? point
                                                                                         : NULL;
}

static bool read_node_block(struct reader *reader, const struct block *block)
{
    int64_t first = reader->mesh->points.count;
    for (int64_t k = 0; k < block->count; k++)
        CHECK(start_point(reader) && end_record(reader));
    for (int64_t k = 0; k < block->count; k++) {
        double parameters[3];
        CHECK(start_record(reader));
        CHECK(read_coordinates(reader, 3, mesh_point(reader->mesh, first + k)->place));
        CHECK(read_coordinates(reader, block->kind ? block->dimension : 0, parameters));
        CHECK(end_record(reader));
    }
    return true;
}

static bool read_nodes(struct reader *reader)
{
    reader->wraps = reader->version_4;
    if (reader->version_4)
        return read_blocks(reader, "nodes", read_node_block);
    int64_t count = 0;
    CHECK(read_count_line(reader->scanner, "a number of nodes", &count));
    for (int64_t k = 0; k < count; k++) {
        struct point *point = start_point(reader);
        CHECK(point && read_coordinates(reader, 3, point->place) && end_record(reader));
    }
    return true;
}

static int count_nodes(int64_t type)
{
    return type == TETRAHEDRON                        ? 4
           : (uint64_t)type < COUNT_OF(nodes_to_skip) ? nodes_to_skip[type]
                                                      : 0;
}

/* Read the rest of an element's record, and keep it if it is a tetrahedron. */
static bool read_element_nodes(struct reader *reader, int64_t type, struct element element)
{
    int nodes = count_nodes(type);
    if (nodes == 0) {
        const char *name = (uint64_t)type < COUNT_OF(type_names) ? type_names[type] : NULL;
        return scanner_failure(reader->scanner,
                               "element %" PRId64 " is %s (type %" PRId64
                               "): only first-order tetrahedra (type 4) are supported",
                               element.tag, name ? name : "of another kind", type);
    }
    for (int k = 0; k < nodes; k++)
        CHECK(read_size(reader, "a node tag", &element.point[k % 4]));
    CHECK(end_record(reader));
    if (type != TETRAHEDRON)
        return true;
    if (reader->mesh->elements.count == MOST_CELLS)
        return scanner_failure(reader->scanner, "there are more than %d cells", MOST_CELLS);
    struct element *kept = list_add(&reader->mesh->elements, sizeof *kept);
    CHECK(kept);
    *kept = element;
    return true;
}

static bool read_element_block(struct reader *reader, const struct block *block)
{
    for (int64_t k = 0; k < block->count; k++) {
        struct element element = {.region = (int32_t)block->entity};
        CHECK(start_record(reader) && read_size(reader, "an element tag", &element.tag));
        CHECK(read_element_nodes(reader, block->kind, element));
    }
    return true;
}

/* In format 2.2 an element's first tag is its physical group, which serves as its region. A binary
 * file gives the type and the number of tags once for a run of elements. */
static bool read_version_2_element(struct reader *reader, int64_t type, int64_t tags)
{
    struct element element = {0};
    struct mesh *mesh = reader->mesh;
    CHECK(start_record(reader) && read_size(reader, "an element tag", &element.tag));
    CHECK(reader->binary || (read_int(reader, "an element type", &type) &&
                             read_size(reader, "a number of tags", &tags)));
    for (int64_t k = 0, tag = 0; k < tags; k++) {
        CHECK(read_int(reader, "a physical or entity tag", &tag));
        element.region = k == 0 ? (int32_t)imaxabs(tag) : element.region;
    }
    int64_t cells = mesh->elements.count;
    if (type == TETRAHEDRON && element.region != 0 &&
        (cells == 0 || mesh_element(mesh, cells - 1)->region != element.region))
        CHECK(mesh_add_membership(mesh, element.region, element.region));
    return read_element_nodes(reader, type, element);
}

static bool read_elements(struct reader *reader)
{
    if (reader->version_4)
        return read_blocks(reader, "elements", read_element_block);
    int64_t left = 0;
    CHECK(read_count_line(reader->scanner, "a number of elements", &left));
    while (left > 0) {
        int64_t type = 0, run = 1, tags = 0;
        CHECK(!reader->binary ||
              (read_int(reader, "an element type", &type) &&
               read_whole(reader, "a number of elements", sizeof(int32_t), 0, left, &run) &&
               read_size(reader, "a number of tags", &tags)));
        for (left -= run; run > 0; run--)
            CHECK(read_version_2_element(reader, type, tags));
    }
    return true;
}

static bool skip_section(struct reader *reader)
{
    struct scanner *scanner = reader->scanner;
    char end[SECTION_NAME_BYTES];
    snprintf(end, sizeof end, "$End%.*s", (int)strcspn(scanner->cursor + 1, " \t\r"),
             scanner->cursor + 1);
    if (reader->binary)
        return scan_past_bytes(scanner, end) && expect_line(scanner, end);
    while (!scan_keyword(scanner, end))
        CHECK(scanner->at_end ? scanner_unexpected(scanner, end) : scan_line(scanner));
    return true;
}

static bool read_section(struct reader *reader)
{
    static const struct {
        const char *start, *end;
        bool (*read)(struct reader *reader);
    } sections[] = {{"$MeshFormat", "$EndMeshFormat", read_format},
                    {"$PhysicalNames", "$EndPhysicalNames", read_physical_names},
                    {"$Entities", "$EndEntities", read_entities},
                    {"$PartitionedEntities", "$EndPartitionedEntities", refuse_partitions},
                    {"$ParametricNodes", "$EndParametricNodes", refuse_parametric_nodes},
                    {"$Nodes", "$EndNodes", read_nodes},
                    {"$Elements", "$EndElements", read_elements}};
    struct scanner *scanner = reader->scanner;
    bool has_format = reader->size_bytes != 0;
    for (size_t k = 0; k < COUNT_OF(sections); k++) {
        if (!scan_keyword(scanner, sections[k].start))
            continue;
        if (k > 0 && !has_format)
            return scanner_failure(scanner, "%s comes before $MeshFormat", sections[k].start);
        reader->wraps = false;
        return scan_line_end(scanner) && sections[k].read(reader) && scan_line_end(scanner) &&
               expect_line(scanner, sections[k].end);
    }
    if (scan_keyword(scanner, "$NOD") || scan_keyword(scanner, "$NOE") ||
        scan_keyword(scanner, "$ELM"))
        return refuse_format(scanner, 1);
    if (*scanner->cursor == '$')
        return skip_section(reader);
    return scanner_unexpected(scanner, has_format ? "a section such as $Nodes" : "$MeshFormat");
}

bool gmsh_read(struct scanner *scanner, struct mesh *mesh)
{
    struct reader reader = {.scanner = scanner, .mesh = mesh};
    *mesh = (struct mesh){.name = scanner->name};
    CHECK(scan_line(scanner));
    do
        CHECK(read_section(&reader) && scan_line(scanner));
    while (!scanner->at_end);
    if (mesh->points.count == 0 || mesh->elements.count == 0)
        return scanner_failure(scanner,
                               "the file ends with no %s: it is cut short, or its volumes "
                               "were not meshed (gmsh -3) and put in physical groups",
                               mesh->points.count ? "tetrahedra" : "nodes");
    return mesh_finish(mesh);
}
