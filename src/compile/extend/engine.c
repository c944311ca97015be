/* Engines with options. They are made in this layer, since added lowerings must be attached. */
#include "backend/implementations/ntt_families.h"
#include "compile/extend/site.h"
#include "group/group.h"

static hx_status check_seed(const char *call, const hx_params *params,
                            const hx_engine_options *options)
{
    if (!options->seeded && options->seed != 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: there is a seed; set `seeded` too, or leave it out",
                       call);
    if (options->seeded && !params->insecure)
        return hx_fail(HX_ERROR_SECURITY,
                       "%s: whoever guesses a fixed seed has every key; make the parameters with "
                       "insecure if the data needs no protection",
                       call);
    return HX_OK;
}

/* The caller's, and the group among them. */
static hx_extensions *extensions_of(const char *call, const hx_extensions *own, hx_group *group)
{
    if (own && !hx_check(call, own, &hx_extensions_class))
        return NULL;
    HX_AUTO hx_extensions *all = hx_extensions_copy(own);
    hx_extension entry = {HX_EXTENSION_GROUP, "", HX_GROUP_NAME, group, group};
    return all && (!group || hx_extensions_insert(all, &entry) == HX_OK) ? hx_take(&all) : NULL;
}

/* The group is NULL for one of one. */
static hx_engine *create(const char *call, hx_group *group, const hx_params *params,
                         const hx_engine_options *options)
{
    hx_engine_options read;
    const hx_ntt_member *ntt = NULL;
    if (!hx_check(call, params, &hx_params_class) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK ||
        check_seed(call, params, &read) != HX_OK ||
        (read.ntt && hx_ntt_read_options(call, params, read.ntt, &ntt) != HX_OK))
        return NULL;
    HX_AUTO hx_extensions *extensions = extensions_of(call, read.extensions, group);
    HX_AUTO hx_engine *engine = extensions ? hx_engine_with(params, extensions) : NULL;
    if (!engine || hx_attach_lowerings(engine) != HX_OK)
        return NULL;
    engine->ntt = ntt;
    if (read.seeded)
        hx_services_fix_seed(hx_backend_services(engine->backend), read.seed);
    return hx_take(&engine);
}

hx_engine *hx_engine_create_with(const hx_params *params, const hx_engine_options *options)
{
    return create("engine_create_with", NULL, params, options);
}

/* The group is no option: there, one that could not be made would pass for a group of one, and
 * each rank would take its own part for the whole sum. */
hx_engine *hx_group_engine(hx_group *group, const hx_params *params,
                           const hx_engine_options *options)
{
    const char *call = "group_engine";
    return hx_check(call, group, &hx_group_class) ? create(call, group, params, options) : NULL;
}
