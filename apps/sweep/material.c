/* Materials, and which one each element is made of. */
#include "sweep/material.h"

#include "common/number.h"
#include "common/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NONE = -1, MOST_GROUPS_LISTED = 12 };

#define LARGEST_VALUE 1e50

bool material_parse(const char *text, struct material *material)
{
    const char *colon = strrchr(text, ':');
    double values[3];
    if (!colon || colon == text || colon - text >= GROUP_NAME_BYTES ||
        !read_real_list(colon + 1, 3, values))
        return failure("expected TAG:SIGMA_T,SIGMA_S,SOURCE, such as all:1,0.5,1");
    *material = (struct material){.total = values[0], .scattering = values[1], .source = values[2]};
    memcpy(material->tag, text, (size_t)(colon - text));
    if (material->total < 0 || material->scattering < 0)
        return failure("a cross-section cannot be negative");
    if (material->scattering > material->total)
        return failure("SIGMA_S is part of SIGMA_T, so it cannot be larger");
    if (material->total > LARGEST_VALUE)
        return failure("a cross-section cannot be above %g", LARGEST_VALUE);
    return material->source >= 0 || failure("a source cannot be negative");
}

/* A region, one of its groups, and the material that it has so far. */
struct choice {
    int32_t region, group, material;
};

struct assignment {
    const struct mesh *mesh;
    const struct material *materials;
    struct choice *choices; /* By region, then group, each once. */
    int64_t count;
    int32_t fallback;
};

static int compare_regions(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    return (a->region > b->region) - (a->region < b->region);
}

static int compare_choices(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    return a->region != b->region ? compare_regions(a, b)
                                  : (a->group > b->group) - (a->group < b->group);
}

static bool list_choices(struct assignment *assignment)
{
    const struct list *list = &assignment->mesh->memberships;
    const struct membership *memberships = list->items;
    CHECK(ALLOCATE(assignment->choices, list->count));
    struct choice *choices = assignment->choices;
    for (int64_t k = 0; k < list->count; k++)
        choices[k] = (struct choice){memberships[k].region, memberships[k].group, NONE};
    qsort(choices, (size_t)list->count, sizeof *choices, compare_choices);
    for (int64_t k = 0; k < list->count; k++)
        if (k == 0 || compare_choices(&choices[k], &choices[assignment->count - 1]) != 0)
            choices[assignment->count++] = choices[k];
    return true;
}

static const char *name_of(const struct mesh *mesh, int32_t group)
{
    const struct group_name *names = mesh->group_names.items;
    for (int64_t k = 0; k < mesh->group_names.count; k++)
        if (names[k].group == group)
            return names[k].name;
    return NULL;
}

static void append_group(const struct mesh *mesh, const char *separator, int32_t group)
{
    const char *name = name_of(mesh, group);
    set_failure("%s%s%d%s%s%s", failure_message(), separator, group, name ? " (" : "",
                name ? name : "", name ? ")" : "");
}

static bool unknown_tag(const struct assignment *assignment, const char *tag)
{
    set_failure("--material %s: %s has no such physical volume; %s", tag, assignment->mesh->name,
                assignment->count ? "it has" : "it has none, so use the tag all");
    int32_t listed[MOST_GROUPS_LISTED], count = 0;
    for (int64_t k = 0; k < assignment->count; k++) {
        int32_t group = assignment->choices[k].group, place = 0;
        while (place < count && listed[place] != group)
            place++;
        if (place == MOST_GROUPS_LISTED)
            return failure("%s and more", failure_message());
        if (place == count) {
            listed[count++] = group;
            append_group(assignment->mesh, place ? ", " : " ", group);
        }
    }
    return false;
}

/* Give a material to every region of a group, and add how many there are to *found. */
static bool claim_group(struct assignment *assignment, int64_t group, int32_t material,
                        int64_t *found)
{
    struct choice *choices = assignment->choices;
    for (int64_t k = 0, first = 0; k < assignment->count; k++) {
        first = choices[k].region == choices[first].region ? first : k;
        if (choices[k].group != group)
            continue;
        for (int64_t j = first; j < assignment->count && choices[j].region == choices[k].region;
             j++) {
            if (choices[j].material != NONE && choices[j].material != material)
                return failure("--material %s and --material %s cover the same elements: keep one",
                               assignment->materials[choices[j].material].tag,
                               assignment->materials[material].tag);
            choices[j].material = material;
        }
        ++*found;
    }
    return true;
}

static bool claim_regions(struct assignment *assignment, int32_t material)
{
    const char *tag = assignment->materials[material].tag;
    if (strcasecmp(tag, "all") == 0) {
        bool first = assignment->fallback == NONE;
        assignment->fallback = material;
        return first || failure("--material all is given twice: keep one");
    }
    int64_t number = 0, found = 0;
    const char *end = read_integer(tag, &number);
    CHECK(!end || *end || claim_group(assignment, number, material, &found));
    const struct group_name *names = assignment->mesh->group_names.items;
    for (int64_t k = 0, by_number = found; !by_number && k < assignment->mesh->group_names.count;
         k++)
        CHECK(strcmp(names[k].name, tag) != 0 ||
              claim_group(assignment, names[k].group, material, &found));
    return found > 0 || unknown_tag(assignment, tag);
}

static bool choose_material(const struct assignment *assignment, const struct element *element,
                            int32_t *material)
{
    const struct choice *choice =
        bsearch(&(struct choice){.region = element->region}, assignment->choices,
                (size_t)assignment->count, sizeof *choice, compare_regions);
    *material = choice && choice->material != NONE ? choice->material : assignment->fallback;
    if (*material != NONE)
        return true;
    set_failure("%s: element %" PRId64 " has no material", assignment->mesh->name, element->tag);
    if (!choice)
        return failure("%s and no physical group: add --material all:SIGMA_T,SIGMA_S,SOURCE",
                       failure_message());
    append_group(assignment->mesh, ": it is in physical group ", choice->group);
    return failure("%s, so add --material %d:SIGMA_T,SIGMA_S,SOURCE", failure_message(),
                   choice->group);
}

bool materials_assign(const struct mesh *mesh, const struct material *materials, int32_t count,
                      int32_t *material_of)
{
    struct assignment assignment = {.mesh = mesh, .materials = materials, .fallback = NONE};
    bool fine = list_choices(&assignment);
    for (int32_t k = 0; fine && k < count; k++)
        fine = claim_regions(&assignment, k);
    for (int64_t k = 0; fine && k < mesh->elements.count; k++)
        fine = choose_material(&assignment, mesh_element(mesh, k), &material_of[k]);
    free(assignment.choices);
    return fine;
}
