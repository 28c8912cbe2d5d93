/* tideway-sweep's command line. */
#include "sweep/settings.h"

#include "common/options.h"
#include "sweep/boundary.h"
#include "sweep/box.h"
#include "sweep/results.h"
#include "sweep/writers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BOX_MATERIAL "all:0.1,0.05,1"

enum { DEFAULT_BOX = 10, MOST_GROUPS = 65536 };

static bool add_material(struct list *materials, const char *text)
{
    struct material *material = list_add(materials, sizeof *material);
    return material && material_parse(text, material);
}

static bool parse_material(const struct option_spec *option, const char *argument)
{
    return add_material(option->target, argument);
}

static bool parse_order(const struct option_spec *option, const char *argument)
{
    return (parse_integer(option, argument) && *(int32_t *)option->target % 2 == 0) ||
           failure("expected an even number from %d to %d", option->lowest, option->highest);
}

static bool parse_source(const struct option_spec *option, const char *argument)
{
    ((struct problem *)option->target)->source = hat_source;
    return strcasecmp(argument, "hat") == 0 || failure("expected hat");
}

/* The place in `names` of the first `length` bytes of `text`, or `count`. */
static int find_name(const char *text, size_t length, const char *const *names, int count)
{
    int place = 0;
    while (place < count &&
           (strlen(names[place]) != length || strncasecmp(names[place], text, length) != 0))
        place++;
    return place;
}

static bool parse_planes(const struct option_spec *option, const char *argument)
{
    do {
        size_t length = strcspn(argument += strspn(argument, " "), ",");
        int plane = find_name(argument, length, plane_names, PLANES);
        if (plane == PLANES)
            return failure("expected xmin, xmax, ymin, ymax, zmin or zmax, with commas between");
        *(unsigned *)option->target |= 1U << plane;
        argument += length;
    } while (*argument++);
    return true;
}

static bool parse_distance(const struct option_spec *option, const char *argument)
{
    return (read_real_list(argument, 1, option->target) && *(double *)option->target >= 0) ||
           failure("expected a distance that is at least 0");
}

static bool parse_priority(const struct option_spec *option, const char *argument)
{
    static const char *const names[] = {[TDW_PRIORITY_WAITING] = "waiting",
                                        [TDW_PRIORITY_CRITICAL_PATH] = "critical-path",
                                        [TDW_PRIORITY_SEEK_RANKS] = "seek-ranks"};
    int rule = find_name(argument, strlen(argument), names, COUNT_OF(names));
    if (rule == COUNT_OF(names))
        return failure("expected waiting, critical-path or seek-ranks");
    *(tdw_priority *)option->target = (tdw_priority)rule;
    return true;
}

static bool parse_solver(const struct option_spec *option, const char *argument)
{
    *(bool *)option->target = strcasecmp(argument, "gmres") == 0;
    return *(bool *)option->target || strcasecmp(argument, "source") == 0 ||
           failure("expected source or gmres");
}

static bool parse_probe(const struct option_spec *option, const char *argument)
{
    struct probe *probe = list_add(option->target, sizeof *probe);
    CHECK(probe);
    return read_real_list(argument, 3, probe->point) || failure("expected X,Y,Z, such as 5,15,5");
}

static bool parse_output(const struct option_spec *option, const char *argument)
{
    return field_writer(argument) ? parse_text(option, argument)
                                  : failure("expected a name that ends in .csv or .vtu");
}

static bool complete_problem(struct settings *settings)
{
    if (settings->mesh && settings->box)
        return failure("give either a mesh file or --box N, not both");
    if (!settings->mesh && !settings->box)
        settings->box = DEFAULT_BOX;
    if (settings->box && settings->materials.count == 0)
        CHECK(add_material(&settings->materials, BOX_MATERIAL));
    settings->problem.materials = settings->materials.items;
    settings->problem.material_count = (int32_t)settings->materials.count;
    return true;
}

bool settings_parse(int argc, char **argv, struct settings *settings)
{
    *settings = (struct settings){.tolerance = 1e-8,
                                  .reflect_tolerance = MESHERS_TOLERANCE,
                                  .most_iterations = 10000,
                                  .problem = {.order = 8, .groups = 1}};
    struct problem *problem = &settings->problem;
    const struct option_spec options[] = {
        {"box", "N", "use N^3 cubes of six tetrahedra, from 0 to 100 on\neach axis (default: 10)",
         parse_integer, &settings->box, 1, LARGEST_BOX},
        {"order", "N", "use 2 N^2 directions, for an even N (default: 8)", parse_order,
         &problem->order, 2, HIGHEST_ORDER},
        {"groups", "G", "solve G independent copies (default: 1)", parse_integer, &problem->groups,
         1, MOST_GROUPS},
        {"material", "TAG:SIGMA_T,SIGMA_S,SOURCE",
         "total and scattering cross-sections and source of\n"
         "a physical group, by number or name; the tag 'all'\n"
         "covers the rest; repeatable (default for a box:\n" BOX_MATERIAL ")",
         parse_material, &settings->materials, 0, 0},
        {"source", "hat", "replace the sources by one whose solution is a cone", parse_source,
         problem, 0, 0},
        {"reflect", "PLANES", "reflect at some of xmin,xmax,ymin,ymax,zmin,zmax", parse_planes,
         &problem->reflecting, 0, 0},
        {"reflect-tolerance", "D",
         "faces this near such a plane reflect (default: a\nmesher's tolerance)", parse_distance,
         &settings->reflect_tolerance, 0, 0},
        {"solver", "NAME", "source (iteration; the default) or gmres", parse_solver,
         &settings->gmres, 0, 0},
        {"tolerance", "E",
         "stop when no cell's flux changes by more than this\nshare of itself (default: 1e-8)",
         parse_fraction, &settings->tolerance, 0, 0},
        {"max-iterations", "K", "fail after this many sweeps (default: 10000)", parse_integer,
         &settings->most_iterations, 1, INT32_MAX},
        {"probe", "X,Y,Z", "report the flux at this point; repeatable", parse_probe,
         &settings->probes, 0, 0},
        {"output", "FILE", "write each cell's mean flux to a .csv or .vtu file", parse_output,
         &settings->output, 0, 0},
        threads_option(&settings->threads),
        {"priority", "RULE", "waiting (default), critical-path or seek-ranks", parse_priority,
         &problem->priority, 0, 0},
        {"open-directions", "N",
         "keep the angular flux of at most N directions on a\n"
         "rank at once, up to 8 (default: by threads and size)",
         parse_integer, &problem->most_open, 1, OCTANTS},
        {"plain-loop", NULL, "sweep in a serial loop, to compare with the graph", parse_flag,
         &problem->plain_loop, 0, 0},
        json_option(&settings->json),
        {0}};
    const struct command_spec command = {
        .name = PROGRAM_NAME,
        .operand_name = "MESH.msh",
        .operand = &settings->mesh,
        .summary = "Solve a particle transport problem by sweeps across MPI ranks and threads.\n\n"
                   "It uses discrete ordinates and linear discontinuous elements on a Gmsh mesh\n"
                   "of tetrahedra, in format 2.2 or 4.1. Without a mesh it solves a built-in box.",
        .epilogue = "Examples:\n"
                    "  mpirun -np 2 " PROGRAM_NAME " --box 20 --groups 8 --output flux.vtu\n"
                    "  " PROGRAM_NAME " core.msh --material fuel:1,0.5,1 --material all:2,1.9,0",
        .options = options};
    return parse_command_line(&command, argc, argv) && complete_problem(settings);
}

void settings_free(struct settings *settings)
{
    free(settings->materials.items);
    free(settings->probes.items);
}
