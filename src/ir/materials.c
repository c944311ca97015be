/* A Program's named values. */
#include "ir/program.h"
#include "ir/unknown.h"

#include <stdio.h>
#include <string.h>

uint32_t hx_find_material(const hx_program *program, const char *name)
{
    return hx_interner_find(&program->material_names, name, strlen(name) + 1);
}

hx_id hx_add_material(hx_program *program, const char *name, const hx_state *type,
                      const hx_value *value)
{
    uint32_t number = hx_find_material(program, name);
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

static bool is_taken(const hx_program *program, const char *name)
{
    return hx_find_material(program, name) != HX_NONE ||
           (program->predecessor && hx_find_material(program->predecessor, name) != HX_NONE);
}

/* "relinearization", "rotation.-3" or "constant.7", with a further number if that is taken. */
static void invent_name(const hx_program *program, const hx_state *state, char *name, size_t room)
{
    int stem;
    if (state->kind == HX_ROTATION_KEY)
        stem = snprintf(name, room, "rotation.%d", state->step);
    else if (hx_is_evaluation_key(state->kind))
        stem = snprintf(name, room, "%s",
                        state->kind == HX_CONJUGATION_KEY ? "conjugation"
                        : state->kind == HX_RAISING_KEY   ? "raising"
                                                          : "relinearization");
    else
        stem = snprintf(name, room, "constant.%zu", program->materials.count);
    for (unsigned suffix = 1; is_taken(program, name); suffix++)
        (void)snprintf(name + stem, room - (size_t)stem, ".%u", suffix);
}

hx_id hx_add_unnamed_material(hx_program *program, const hx_state *type, const hx_value *bound)
{
    const void *identity[] = {hx_intern_type(program, type), bound ? bound->tensor : NULL};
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
    invent_name(program, type, name, sizeof name);
    hx_id id = hx_add_material(program, name, type, bound);
    *index = id == HX_NONE ? HX_NONE : (uint32_t)program->materials.count - 1;
    return id;
}

hx_id hx_capture_material(hx_program *program, const hx_value *value)
{
    return hx_add_unnamed_material(program, &value->state,
                                   hx_is_evaluation_key(value->state.kind) ? NULL : value);
}

static bool can_bind(const char *call, const hx_program *program, const char *name,
                     const hx_state *type, const hx_value *value)
{
    if (!value->tensor)
        return hx_fail_false(HX_ERROR_STATE,
                             "%s: the value for \"%s\" is symbolic; give a concrete one", call,
                             name);
    if (value->tensor->buffer->secrecy == HX_SECRET)
        return hx_fail_false(HX_ERROR_SECURITY,
                             "%s: a Program must not hold a secret, and the %s for \"%s\" is one",
                             call, hx_kind_name(value->state.kind), name);
    if (value->state.params != program->params->id)
        return hx_fail_false(HX_ERROR_STATE,
                             "%s: the %s for \"%s\" belongs to other parameters than the Program",
                             call, hx_kind_name(value->state.kind), name);
    return hx_state_fits(&value->state, type) ||
           hx_fail_false(HX_ERROR_STATE, "%s: the material \"%s\" is %s, and was given %s", call,
                         name, hx_state_text(type).chars, hx_state_text(&value->state).chars);
}

uint32_t hx_material_for(const char *call, const hx_program *program, const char *name,
                         const hx_value *value)
{
    if (!hx_check(call, program, &hx_program_class) || !hx_check_pointer(call, "the name", name))
        return HX_NONE;
    uint32_t number = hx_find_material(program, name);
    if (number == HX_NONE) {
        hx_set_error(HX_ERROR_ARGUMENT,
                     "%s: there is no material \"%s\"; hx_program_material_name lists them", call,
                     name);
        return HX_NONE;
    }
    const hx_state *type = hx_type_of(program, program->materials.items[number].id);
    return !value || can_bind(call, program, name, type, value) ? number : HX_NONE;
}

/* Unbinds it if `value` is NULL. */
static hx_status bind(const char *call, hx_program *program, const char *name,
                      const hx_value *value)
{
    uint32_t number = hx_material_for(call, program, name, value);
    HX_AUTO hx_value *own = number == HX_NONE ? NULL : hx_value_share(value);
    if (number == HX_NONE || (value && !own))
        return hx_failure();
    hx_release(program->materials.items[number].value);
    program->materials.items[number].value = hx_take(&own);
    return HX_OK;
}

hx_status hx_program_bind(hx_program *program, const char *name, const hx_value *value)
{
    return hx_check("program_bind", value, &hx_value_class)
               ? bind("program_bind", program, name, value)
               : hx_failure();
}

hx_status hx_program_bind_key(hx_program *program, const char *name, const hx_key *key)
{
    return hx_check("program_bind_key", key, &hx_key_class)
               ? bind("program_bind_key", program, name, &key->value)
               : hx_failure();
}

hx_status hx_program_unbind(hx_program *program, const char *name)
{
    return bind("program_unbind", program, name, NULL);
}

bool hx_check_name(const char *call, const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    if (!hx_check_pointer(call, "the name", name))
        return false;
    size_t length = strspn(name, allowed);
    return (length > 0 && length <= HX_MAX_NAME && name[length] == '\0') ||
           hx_fail_false(HX_ERROR_ARGUMENT,
                         "%s: \"%.*s\" is no name; use 1 to %d letters, digits and \"_.-\"", call,
                         HX_MAX_NAME, name, HX_MAX_NAME);
}

hx_value *hx_program_material(hx_program *program, const char *name, const hx_value *value)
{
    const char *call = "program_material";
    if (!hx_check(call, program, &hx_program_class) || !hx_check(call, value, &hx_value_class) ||
        !hx_check_name(call, name) || !can_bind(call, program, name, &value->state, value))
        return NULL;
    uint32_t number = hx_find_material(program, name);
    const hx_value *bound = number == HX_NONE ? value : program->materials.items[number].value;
    if (!bound || bound->tensor != value->tensor)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: there is a material \"%s\" already; choose another name, or use "
                            "hx_program_bind",
                            call, name);
    hx_id id = hx_add_material(program, name, &value->state, value);
    return id == HX_NONE ? NULL
                         : hx_value_symbol(program->params, hx_type_of(program, id), program, id);
}

size_t hx_program_material_count(const hx_program *program)
{
    return hx_check("program_material_count", program, &hx_program_class) ? program->materials.count
                                                                          : 0;
}

const char *hx_program_material_name(const hx_program *program, size_t index)
{
    const char *call = "program_material_name";
    bool valid = hx_check(call, program, &hx_program_class) &&
                 hx_check_index(call, "material", index, program->materials.count);
    return valid ? program->materials.items[index].name : NULL;
}

bool hx_program_is_bound(const hx_program *program, const char *name)
{
    uint32_t number = hx_material_for("program_is_bound", program, name, NULL);
    return number != HX_NONE && program->materials.items[number].value;
}
