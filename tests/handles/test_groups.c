/* Bad handles and pointers, given to groups and their collectives. */
#include "spoiling.h"

#include "group/group.h"

static const char *send_nothing(void *context, const void *data, size_t bytes, unsigned to)
{
    (void)context, (void)data, (void)bytes, (void)to;
    return "there is no other rank";
}

static const char *receive_nothing(void *context, void *data, size_t bytes, unsigned from)
{
    return send_nothing(context, data, bytes, from);
}

static void of_groups(void **state)
{
    (void)state;
    HX_AUTO hx_group *group = hx_group_of_one();
    hx_transport transport = group->transport;
    transport.size = sizeof transport;
    assert_refused(!hx_group_create(&transport, HX_GROUP_OPTIONS()), HX_ERROR_ARGUMENT,
                   "its four functions");
    transport.send = send_nothing;
    transport.receive = receive_nothing;
    check_maker(hx_group_create(pointer(&transport), pointer(HX_GROUP_OPTIONS())));
    check_maker(hx_group_engine(handle(group), handle(p.params), pointer(HX_ENGINE_OPTIONS())));
    check_query(hx_group_size(handle(group)));
    check_query(hx_group_device(handle(group)));
    check_call(hx_group_rank(handle(group)) == 0 && is_spoiled(), "hx_group_rank");
    check_call(!hx_group_uses_nccl(handle(group)) && is_spoiled(), "hx_group_uses_nccl");
    check_call(!hx_group_bytes_received(handle(group)) && is_spoiled(), "hx_group_bytes_received");
    check_status(hx_group_agree(handle(group), HX_OK));
    check_status(hx_group_resume(handle(group)));
}

static void of_collectives(void **state)
{
    (void)state;
    hx_engine *e = p.engine;
    HX_AUTO hx_values *parts = hx_dist_split_rows(e, x, 0);
    const hx_value *a = hx_values_at(parts, 0), *b = hx_values_at(parts, 1);
    check_maker(hx_dist_broadcast(handle(e), handle(x), 0));
    check_maker(hx_dist_broadcast_key(handle(e), handle(rotation), 0));
    check_maker(hx_dist_broadcast_keys(handle(e), handle(p.keys), 0));
    check_maker(hx_dist_scatter(handle(e), pointer(LIST(x)), 1, 0));
    check_maker(hx_dist_scatter(e, LIST(handle(x)), 1, 0));
    check_maker(hx_dist_scatter_keys(handle(e), pointer((const hx_keys *[]){p.keys}), 1, 0));
    check_maker(hx_dist_scatter_keys(e, (const hx_keys *[]){handle(p.keys)}, 1, 0));
    check_maker(hx_dist_gather(handle(e), handle(x), 0));
    check_maker(hx_dist_gather_keys(handle(e), handle(p.keys), 0));
    check_maker(hx_dist_all_gather(handle(e), handle(x)));
    check_maker(hx_dist_reduce(handle(e), handle(x), 0));
    check_maker(hx_dist_all_reduce(handle(e), handle(x)));
    check_maker(hx_dist_split_rows(handle(e), handle(x), 0));
    check_maker(hx_dist_join_rows(handle(e), pointer(LIST(a, b)), 2, hx_value_depth(x), 0));
    check_maker(hx_dist_join_rows(e, LIST(handle(a), handle(b)), 2, hx_value_depth(x), 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(of_groups),
                                       cmocka_unit_test(of_collectives)};
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
