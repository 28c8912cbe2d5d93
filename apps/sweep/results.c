/* The scalar flux on the whole mesh. */
#include "sweep/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { VTK_TETRAHEDRON = 10 };

bool probe_field(const struct field *field, struct probe *probe)
{
    int64_t cells = 0;
    double sum = 0;
    for (int64_t index = 0; index < field->mesh->elements.count; index++) {
        struct tetrahedron shape = mesh_shape(field->mesh, index);
        double weights[4];
        bool inside = locate_point(&shape, probe->point, weights);
        cells += inside;
        for (int vertex = 0; vertex < 4 && inside && field->flux; vertex++)
            sum += weights[vertex] * field->flux[4 * index + vertex];
    }
    if (cells == 0)
        return failure("--probe %g,%g,%g is outside %s", probe->point[0], probe->point[1],
                       probe->point[2], field->mesh->name);
    probe->flux = sum / (double)cells;
    return true;
}

static double mean_flux(const struct field *field, int64_t index)
{
    const double *flux = &field->flux[4 * index];
    return ((flux[0] + flux[1]) + (flux[2] + flux[3])) / 4;
}

struct negative_cells find_negative_cells(const struct field *field)
{
    struct negative_cells found = {0};
    for (int64_t index = 0; index < field->mesh->elements.count; index++) {
        double flux = mean_flux(field, index);
        found.count += flux < 0;
        if (flux >= found.worst.flux)
            continue;
        struct tetrahedron shape = mesh_shape(field->mesh, index);
        found.worst_tag = mesh_element(field->mesh, index)->tag;
        found.worst = (struct probe){.flux = flux};
        for (int k = 0; k < 4 * 3; k++)
            found.worst.point[k % 3] += shape.vertex[k / 3][k % 3] / 4;
    }
    return found;
}

static void write_csv(FILE *file, const void *context)
{
    const struct field *field = context;
    fputs("cell,flux\n", file);
    for (int64_t index = 0; index < field->mesh->elements.count; index++)
        fprintf(file, "%" PRId64 ",%.16e\n", mesh_element(field->mesh, index)->tag,
                mean_flux(field, index));
}

/* Print one point's or one cell's line of a VTK array. */
typedef void item_writer(FILE *file, const struct field *field, int64_t index);

static void write_place(FILE *file, const struct field *field, int64_t index)
{
    const double *place = mesh_point(field->mesh, index)->place;
    fprintf(file, "%.17g %.17g %.17g\n", place[0], place[1], place[2]);
}

static void write_corners(FILE *file, const struct field *field, int64_t index)
{
    const int64_t *point = mesh_element(field->mesh, index)->point;
    struct tetrahedron shape = mesh_shape(field->mesh, index);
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
    fprintf(file, "%.16e\n", mean_flux(field, index));
}

static void write_tag(FILE *file, const struct field *field, int64_t index)
{
    fprintf(file, "%" PRId64 "\n", mesh_element(field->mesh, index)->tag);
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
    int64_t points = field->mesh->points.count, cells = field->mesh->elements.count;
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
