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
    const struct group_name *named_all; /* A group that the fallback's tag might also mean. */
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

/* Give a material to every region of a group. */
static bool claim_group(struct assignment *assignment, int64_t group, int32_t material)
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
    }
    return true;
}

static bool has_group(const struct assignment *assignment, int64_t group)
{
    for (int64_t k = 0; k < assignment->count; k++)
        if (assignment->choices[k].group == group)
            return true;
    return false;
}

/* The next group after `previous`, which may be NULL, that has this name and some region. */
static const struct group_name *next_named(const struct assignment *assignment, const char *name,
                                           const struct group_name *previous)
{
    const struct list *list = &assignment->mesh->group_names;
    const struct group_name *names = list->items;
    for (int64_t k = previous ? previous - names + 1 : 0; k < list->count; k++)
        if (strcmp(names[k].name, name) == 0 && has_group(assignment, names[k].group))
            return &names[k];
    return NULL;
}

static bool two_readings(const struct mesh *mesh, const char *tag, int32_t numbered, int32_t named)
{
    set_failure("--material %s could mean physical volume", tag);
    append_group(mesh, " ", numbered);
    append_group(mesh, ", by its number, or volume ", named);
    return failure("%s, by its name: write number=%s or name=%s", failure_message(), tag, tag);
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool claim_regions(struct assignment *assignment, int32_t material)
{
    const char *tag = assignment->materials[material].tag;
    if (strcasecmp(tag, "all") == 0) {
        bool first = assignment->fallback == NONE;
        assignment->fallback = material;
        assignment->named_all = next_named(assignment, tag, NULL);
        return first || failure("--material all is given twice: keep one");
    }
    const char *only_number = after_prefix(tag, "number="), *only_name = after_prefix(tag, "name=");
    const char *name = only_name ? only_name : tag;
    int64_t number = 0;
    const char *end = read_integer(only_number ? only_number : tag, &number);
    bool by_number = end && !*end && has_group(assignment, number), found = by_number;
    for (const struct group_name *named = NULL; (named = next_named(assignment, name, named));) {
        if (by_number && named->group != number)
            return two_readings(assignment->mesh, tag, (int32_t)number, named->group);
        CHECK(claim_group(assignment, named->group, material));
        found = true;
    }
    CHECK(!by_number || claim_group(assignment, number, material));
    return found || unknown_tag(assignment, tag);
}

/* A volume named "all" is harmless if it holds every element that the fallback serves. */
static bool check_fallback(const struct assignment *assignment, const struct element *element)
{
    if (!assignment->named_all)
        return true;
    struct choice key = {.region = element->region, .group = assignment->named_all->group};
    return bsearch(&key, assignment->choices, (size_t)assignment->count, sizeof key,
                   compare_choices) ||
           failure("--material all could mean physical volume %d, by its name, or all the rest, "
                   "such as element %" PRId64 ": write name=all, and give the rest their own",
                   key.group, element->tag);
}

static bool choose_material(const struct assignment *assignment, const struct element *element,
                            int32_t *material)
{
    const struct choice *choice =
        bsearch(&(struct choice){.region = element->region}, assignment->choices,
                (size_t)assignment->count, sizeof *choice, compare_regions);
    *material = choice && choice->material != NONE ? choice->material : assignment->fallback;
    if (*material != NONE)
        return *material != assignment->fallback || check_fallback(assignment, element);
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
