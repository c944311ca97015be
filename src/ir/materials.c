/* A Program's named values. */
#include "ir/program.h"

#include <stdio.h>
#include <string.h>

static uint32_t find_material(const hx_program *program, const char *name)
{
    return hx_interner_find(&program->material_names, name, strlen(name) + 1);
}

hx_id hx_add_material(hx_program *program, const char *name, const hx_state *type,
                      const hx_value *value)
{
    uint32_t number = find_material(program, name);
    if (number != HX_NONE) {
        hx_id id = program->materials.items[number].id;
        if (hx_type_of(program, id) == hx_intern_type(program, type))
            return id;
        hx_set_error(HX_ERROR_STATE,
                     "the material \"%s\" has another type already; choose another name", name);
        return HX_NONE;
    }
    HX_AUTO hx_value *own = hx_value_share(value);
    hx_material material = {.id = hx_add_value(program, type), .value = own};
    if (material.id == HX_NONE || (value && !own) || !hx_append(&program->materials, material))
        return HX_NONE;
    name = hx_intern_text(&program->material_names, name, strlen(name));
    if (!name) {
        program->materials.count--;
        return HX_NONE;
    }
    program->materials.items[program->materials.count - 1].name = name;
    hx_retain(own);
    return material.id;
}

/* "relinearization", "rotation.-3" or "constant.7", with a further number if that is taken. */
static void invent_name(const hx_program *program, const hx_state *state, char *name, size_t room)
{
    int stem;
    if (state->kind == HX_ROTATION_KEY)
        stem = snprintf(name, room, "rotation.%d", state->step);
    else if (hx_is_evaluation_key(state->kind))
        stem = snprintf(name, room, "%s",
                        state->kind == HX_CONJUGATION_KEY ? "conjugation" : "relinearization");
    else
        stem = snprintf(name, room, "constant.%zu", program->materials.count);
    for (unsigned suffix = 1; find_material(program, name) != HX_NONE; suffix++)
        (void)snprintf(name + stem, room - (size_t)stem, ".%u", suffix);
}

hx_id hx_capture_material(hx_program *program, const hx_value *value)
{
    const hx_value *bound = hx_is_evaluation_key(value->state.kind) ? NULL : value;
    const void *identity[] = {hx_intern_type(program, &value->state), bound ? bound->tensor : NULL};
    uint32_t number =
        identity[0] ? hx_intern(&program->captured, identity, sizeof identity) : HX_NONE;
    if (number == HX_NONE)
        return HX_NONE;
    while (program->captured_materials.count <= number)
        if (!hx_append(&program->captured_materials, HX_NONE))
            return HX_NONE;
    uint32_t *index = &program->captured_materials.items[number];
    if (*index != HX_NONE) {
        /* It may have been bound to other words since, and these may be new ones at the old
         * address. */
        const hx_material *material = &program->materials.items[*index];
        if (!bound || (material->value && material->value->tensor == bound->tensor))
            return material->id;
    }
    char name[64];
    invent_name(program, &value->state, name, sizeof name);
    hx_id id = hx_add_material(program, name, &value->state, bound);
    *index = id == HX_NONE ? HX_NONE : (uint32_t)program->materials.count - 1;
    return id;
}
