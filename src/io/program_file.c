#include "io/program_file.h"

#include "compile/parse.h"
#include "io/array.h"
#include "ir/syntax.h"
#include "ir/unknown.h"

#include <string.h>

static hx_status choose_listed(const char *call, const hx_program *program,
                               const hx_save_options *options, bool *chosen)
{
    if (options->material_count > 0 &&
        !hx_check_pointer(call, "the list of materials", options->materials))
        return hx_failure();
    for (size_t i = 0; i < options->material_count; i++) {
        const char *name = options->materials[i];
        if (!hx_check_pointer(call, "a material's name", name))
            return hx_failure();
        uint32_t number = hx_find_material(program, name);
        if (number == HX_NONE || !program->materials.items[number].value)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: the Program has no bound material \"%.100s\"; bind it, or take it "
                           "off the list",
                           call, name);
        chosen[number] = true;
    }
    return HX_OK;
}

static hx_status choose(const char *call, const hx_program *program, const hx_save_options *options,
                        bool *chosen)
{
    if (options->only_listed_materials)
        return choose_listed(call, program, options, chosen);
    if (options->materials || options->material_count > 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: materials are listed, and all would be saved; set "
                       "only_listed_materials too",
                       call);
    for (size_t i = 0; i < program->materials.count; i++)
        chosen[i] = program->materials.items[i].value != NULL;
    return HX_OK;
}

hx_status hx_collect_program(hx_contents *contents, const char *call, const hx_program *program,
                             const hx_save_options *options)
{
    contents->kind = HX_PROGRAM_FILE;
    contents->params = hx_retain(program->params);
    HX_LOCAL bool *chosen = hx_allocate(program->materials.count, sizeof *chosen);
    contents->materials = hx_allocate(program->materials.count, sizeof *contents->materials);
    if (!chosen || !contents->materials)
        return hx_failure();
    HX_TRY(choose(call, program, options, chosen));
    size_t count = 0;
    for (size_t i = 0; i < program->materials.count; i++)
        if (chosen[i])
            contents->materials[count++] = i;
    HX_TRY(hx_contents_reserve(contents, count));
    for (size_t i = 0; i < count; i++) {
        const hx_value *value = program->materials.items[contents->materials[i]].value;
        contents->values[i] =
            hx_is_array(value->state.kind) ? hx_array_pack(value) : hx_retain(value);
        if (!contents->values[i])
            return hx_failure();
    }
    contents->text = hx_program_print(program);
    return contents->text ? HX_OK : hx_failure();
}

hx_status hx_add_program_section(hx_contents *contents)
{
    json_t *record =
        json_pack("{so}", "materials", hx_json_numbers(contents->materials, contents->count));
    HX_TRY(hx_container_add_record(&contents->file, HX_PROGRAM_SECTION, record));
    hx_extents extents = {.element_bytes = 1, .rank = 1, .shape = {contents->text->length}};
    return hx_container_add_section(&contents->file, HX_PROGRAM_SECTION, &extents);
}

hx_status hx_open_program_section(hx_contents *contents)
{
    const hx_container *file = &contents->file;
    const hx_section *section = &file->sections.items[contents->count];
    if (strcmp(section->name, HX_PROGRAM_SECTION) != 0 || section->extents.element_bytes != 1 ||
        section->extents.rank != 1 || section->bytes > HX_MAX_TEXT_BYTES)
        return hx_bad_file(file, "the Program's text must follow the items, in at most %zu bytes",
                           HX_MAX_TEXT_BYTES);
    size_t *numbers = contents->materials = hx_allocate(contents->count, sizeof *numbers);
    contents->text = hx_text_create();
    if (!numbers || !contents->text)
        return hx_failure();
    hx_fields fields = hx_fields_open(file, HX_PROGRAM_SECTION);
    size_t count = hx_field_numbers(&fields, "materials", numbers, contents->count);
    hx_require_field(&fields, "materials", count == contents->count);
    for (size_t i = 1; i < count; i++)
        hx_require_field(&fields, "materials", numbers[i] > numbers[i - 1]);
    return hx_fields_finish(&fields);
}

static hx_status bind_item(const hx_contents *contents, size_t index, hx_program *program)
{
    size_t number = contents->materials[index];
    if (number >= program->materials.count)
        return hx_bad_file(&contents->file, "%s is for material %zu, and the Program has %zu",
                           hx_name_item(index).chars, number, program->materials.count);
    hx_material *material = &program->materials.items[number];
    if (!hx_state_fits(&contents->items[index].state, hx_type_of(program, material->id)))
        return hx_bad_file(&contents->file, "%s does not fit the type of the material '%.100s'",
                           hx_name_item(index).chars, material->name);
    material->value = hx_retain(contents->values[index]);
    return HX_OK;
}

hx_program *hx_program_of(const hx_contents *contents, const hx_extensions *extensions)
{
    const hx_container *file = &contents->file;
    if (contents->text->length != file->sections.items[contents->count].bytes) {
        hx_container_error(file, HX_ERROR_FORMAT, "the Program's text has a zero byte");
        return NULL;
    }
    HX_AUTO hx_extensions *known = hx_extensions_copy(extensions);
    if (!known)
        return NULL;
    HX_AUTO hx_program *program =
        hx_parse("the Program's text", contents->params, known, hx_text_so_far(contents->text));
    if (!program)
        hx_blame_file(file);
    for (size_t i = 0; program && i < contents->count; i++)
        if (bind_item(contents, i, program) != HX_OK)
            return NULL;
    return hx_take(&program);
}
