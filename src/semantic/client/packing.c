#include "semantic/client/packing.h"

#include "ops/rules.h"

uint32_t *hx_affine_indices(const size_t *extents, const int64_t *strides, size_t rank,
                            size_t offset)
{
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++)
        count *= extents[axis];
    uint32_t *indices = hx_allocate(count, sizeof *indices);
    if (!indices)
        return NULL;
    /* Each axis repeats what the later ones have given, one stride further on. */
    indices[0] = (uint32_t)offset;
    for (size_t axis = rank, filled = 1; axis-- > 0; filled *= extents[axis])
        for (size_t i = filled; i < filled * extents[axis]; i++)
            indices[i] = (uint32_t)(indices[i - filled] + strides[axis]);
    return indices;
}

void hx_row_major_strides(const hx_batch *shape, int64_t *strides)
{
    for (size_t axis = shape->rank, stride = 1; axis-- > 0; stride *= shape->shape[axis])
        strides[axis] = (int64_t)stride;
}

hx_grid hx_grid_of(const hx_slot_view *view, size_t width)
{
    hx_grid grid = {.entries = 1};
    size_t places = 1;
    for (size_t axis = 0; axis < view->rank; axis++) {
        grid.steps[axis] = (int64_t)places;
        grid.entries *= view->extents[axis];
        places *= view->extents[axis];
        places = places <= width ? hx_power_up(places) : hx_divide_up(places, width) * width;
    }
    grid.period = HX_MIN(places, width);
    grid.blocks = hx_divide_up(places, width);
    return grid;
}

size_t hx_port_blocks(const hx_contract *contract, const hx_port *port)
{
    size_t blocks = 0;
    for (size_t i = 0; i < port->view_count; i++)
        blocks += hx_grid_of(&port->views[i], contract->width).blocks;
    return blocks;
}

hx_status hx_pack(const hx_client *client, const hx_slot_view *view, const double *numbers,
                  size_t size, size_t samples, hx_value **blocks)
{
    size_t lanes = client->contract.lanes;
    hx_grid grid = hx_grid_of(view, client->contract.width);
    size_t length = grid.period * lanes;
    HX_LOCAL uint32_t *places = hx_affine_indices(view->extents, grid.steps, view->rank, 0);
    HX_LOCAL uint32_t *indices =
        hx_affine_indices(view->extents, view->strides, view->rank, view->offset);
    HX_LOCAL double *slots = hx_allocate(grid.blocks * length, sizeof *slots);
    if (!places || !indices || !slots)
        return hx_failure();
    for (size_t i = 0; i < grid.entries; i++)
        for (size_t lane = 0; lane < lanes; lane++)
            slots[places[i] * lanes + lane] =
                numbers[(lane < samples ? lane : 0) * size + indices[i]];
    for (size_t b = 0; b < grid.blocks; b++) {
        HX_AUTO hx_tensor *message = hx_tensor_vector(slots + b * length, length);
        blocks[b] = hx_encode(client->engine, message,
                              HX_ENCODE_OPTIONS(.depth = view->depth, .slots = length));
        if (!blocks[b])
            return hx_failure();
    }
    return HX_OK;
}

hx_status hx_unpack(const hx_client *client, const hx_slot_view *view, const hx_values *plaintexts,
                    size_t samples, double *real, double *imaginary)
{
    size_t lanes = client->contract.lanes;
    hx_grid grid = hx_grid_of(view, client->contract.width);
    size_t length = grid.period * lanes;
    HX_LOCAL uint32_t *places = hx_affine_indices(view->extents, grid.steps, view->rank, 0);
    HX_LOCAL uint32_t *indices =
        hx_affine_indices(view->extents, view->strides, view->rank, view->offset);
    HX_LOCAL double *slots = hx_allocate(grid.blocks * length, 2 * sizeof *slots);
    if (!places || !indices || !slots)
        return hx_failure();
    for (size_t b = 0; b < grid.blocks; b++) {
        HX_AUTO hx_tensor *all = hx_decode_complex(client->engine, plaintexts->items[b]);
        HX_AUTO hx_tensor *period = hx_tensor_slice(all, 0, 0, length, 1);
        HX_TRY(hx_tensor_read(period, slots + 2 * b * length, 2 * length * sizeof *slots));
    }
    for (size_t i = 0; i < grid.entries; i++)
        for (size_t sample = 0; sample < samples; sample++) {
            const double *slot = slots + 2 * (places[i] * lanes + sample);
            real[sample * grid.entries + indices[i]] = slot[0];
            imaginary[sample * grid.entries + indices[i]] = slot[1];
        }
    return HX_OK;
}

hx_state hx_block_state(const hx_params *params, hx_kind kind, unsigned depth)
{
    hx_state state = {.params = params->id};
    hx_set_layout(&state, params, kind, kind == HX_CIPHERTEXT ? 2 : 1, depth, HX_NTT_DOMAIN);
    state.scale = params->levels[depth].scale;
    return state;
}
