/* The scalar flux on the whole mesh, as files. */
#include "sweep/writers.h"

#include "sweep/box.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { VTK_TETRAHEDRON = 10 };

static int64_t count_elements(const struct field *field)
{
    return field->box ? box_elements(field->box) : field->mesh->elements.count;
}

static struct element element_at(const struct field *field, int64_t index)
{
    return field->box ? box_element(field->box, index) : *mesh_element(field->mesh, index);
}

static void write_csv(FILE *file, const void *context)
{
    const struct field *field = context;
    fputs("cell,flux\n", file);
    for (int64_t index = 0; index < count_elements(field); index++)
        fprintf(file, "%" PRId64 ",%.16e\n", element_at(field, index).tag, field->mean_flux[index]);
}

/* Print one point's or one cell's line of a VTK array. */
typedef void item_writer(FILE *file, const struct field *field, int64_t index);

static void write_place(FILE *file, const struct field *field, int64_t index)
{
    struct point point =
        field->box ? box_point(field->box, index) : *mesh_point(field->mesh, index);
    const double *place = point.place;
    fprintf(file, "%.17g %.17g %.17g\n", place[0], place[1], place[2]);
}

static void write_corners(FILE *file, const struct field *field, int64_t index)
{
    struct element element = element_at(field, index);
    const int64_t *point = element.point;
    struct tetrahedron shape =
        field->box ? box_shape(field->box, index) : mesh_shape(field->mesh, index);
    int swap = signed_volume(&shape) < 0;
    fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", point[swap], point[!swap],
            point[2], point[3]);
}

static void write_offset(FILE *file, const struct field *field, int64_t index)
{
    (void)field;
    fprintf(file, "%" PRId64 "\n", 4 * (index + 1));
}

static void write_type(FILE *file, const struct field *field, int64_t index)
{
    (void)field;
    (void)index;
    fprintf(file, "%d\n", VTK_TETRAHEDRON);
}

static void write_mean(FILE *file, const struct field *field, int64_t index)
{
    fprintf(file, "%.16e\n", field->mean_flux[index]);
}

static void write_tag(FILE *file, const struct field *field, int64_t index)
{
    fprintf(file, "%" PRId64 "\n", element_at(field, index).tag);
}

static void write_array(FILE *file, const struct field *field, const char *attributes,
                        int64_t count, item_writer *write_item)
{
    fprintf(file, "<DataArray %s format=\"ascii\">\n", attributes);
    for (int64_t index = 0; index < count; index++)
        write_item(file, field, index);
    fputs("</DataArray>\n", file);
}

static void write_vtu(FILE *file, const void *context)
{
    const struct field *field = context;
    int64_t points = field->box ? box_points(field->box) : field->mesh->points.count;
    int64_t cells = count_elements(field);
    fprintf(file,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"UnstructuredGrid\" version=\"0.1\" byte_order=\"LittleEndian\">\n"
            "<UnstructuredGrid>\n"
            "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<Points>\n",
            points, cells);
    write_array(file, field, "type=\"Float64\" NumberOfComponents=\"3\"", points, write_place);
    fputs("</Points>\n<Cells>\n", file);
    write_array(file, field, "type=\"Int64\" Name=\"connectivity\"", cells, write_corners);
    write_array(file, field, "type=\"Int64\" Name=\"offsets\"", cells, write_offset);
    write_array(file, field, "type=\"UInt8\" Name=\"types\"", cells, write_type);
    fputs("</Cells>\n<CellData Scalars=\"flux\">\n", file);
    write_array(file, field, "type=\"Float64\" Name=\"flux\"", cells, write_mean);
    write_array(file, field, "type=\"Int64\" Name=\"cell\"", cells, write_tag);
    fputs("</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n", file);
}

output_writer *field_writer(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".csv") == 0)
        return write_csv;
    return extension && strcasecmp(extension, ".vtu") == 0 ? write_vtu : NULL;
}
