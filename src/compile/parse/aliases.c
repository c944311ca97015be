/* Aliases of types and attributes, and the text that is kept as it was read. */
#include "compile/parse/parser.h"

#include <string.h>

const hx_alias *hx_find_alias(const hx_parser *parser, hx_token name)
{
    if (name.kind != HX_TOKEN_TYPE && name.kind != HX_TOKEN_HASH)
        return NULL;
    uint32_t number = hx_interner_find(&parser->alias_names, name.at, name.length);
    return number == HX_NONE ? NULL : &parser->aliases.items[number];
}

hx_status hx_keep_text(hx_parser *parser, const char *from, const char *to, hx_text *kept)
{
    HX_CLEANUP(hx_lexer_clear) hx_lexer again;
    hx_lexer_start(&again, parser->lexer.call, from);
    for (bool first = true; kept && again.token.at < to; hx_advance(&again), first = false) {
        hx_token token = again.token;
        const hx_alias *alias = hx_find_alias(parser, token);
        if (!alias && (token.kind == HX_TOKEN_TYPE || token.kind == HX_TOKEN_HASH) &&
            !memchr(token.at, '.', token.length) && token.at[token.length] != '<')
            return hx_fail_at(&parser->lexer, token.at, "the alias %.*s is not defined above",
                              HX_SHOWN(token));
        size_t length = alias ? strlen(alias->spelling) : token.length;
        if (length >= parser->room_to_keep)
            return hx_fail_at(&parser->lexer, token.at,
                              "with their aliases written out, unknown types and attributes may "
                              "take %d times the text's length and %d bytes, and no more",
                              HX_MAX_ALIAS_GROWTH, HX_ALIAS_ALLOWANCE);
        parser->room_to_keep -= length + 1;
        hx_print(kept, "%s%.*s", !first && token.at > again.consumed ? " " : "", (int)length,
                 alias ? alias->spelling : token.at);
    }
    return kept && !kept->failed ? HX_OK : hx_failure();
}

/* Such as `[1, 2]`, `affine_map<...>` or `dense<1> : tensor<2xi8>`. */
static hx_status skip_attribute(hx_lexer *lexer)
{
    do {
        HX_TRY(hx_skip_group(lexer));
        if (hx_token_is(lexer->token, "<"))
            HX_TRY(hx_skip_group(lexer));
    } while (hx_accept(lexer, ":"));
    return HX_OK;
}

hx_status hx_read_alias(hx_parser *parser)
{
    hx_lexer *lexer = &parser->lexer;
    hx_token name = lexer->token;
    if (hx_find_alias(parser, name))
        return hx_fail_at(lexer, name.at, "%.*s is defined already", HX_SHOWN(name));
    if (memchr(name.at, '.', name.length))
        return hx_fail_at(lexer, name.at, "the name of an alias may not have a dot");
    hx_advance(lexer);
    HX_TRY(hx_expect(lexer, "="));
    if (name.kind == HX_TOKEN_HASH && hx_token_is(lexer->token, "loc"))
        return hx_skip_location(lexer);

    const char *from = lexer->token.at;
    hx_alias alias = {0};
    HX_TRY(name.kind == HX_TOKEN_TYPE ? hx_read_type(parser, &alias.type) : skip_attribute(lexer));
    HX_AUTO hx_text *spelling = hx_text_create();
    HX_TRY(hx_keep_text(parser, from, lexer->consumed, spelling));
    alias.spelling = hx_intern_text(&lexer->strings, hx_text_so_far(spelling), spelling->length);
    bool added = alias.spelling && hx_append(&parser->aliases, alias) &&
                 hx_intern(&parser->alias_names, name.at, name.length) != HX_NONE;
    return added ? HX_OK : hx_failure();
}
