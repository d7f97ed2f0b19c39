/* Reading JSON Pointers, and following them. */
#include "postgres.h"

#include "schema/base/pointer.h"

bool
pointer_parse(Span text, JsonPointer *pointer)
{
    /* name_of reads up to eight bytes before a token. */
    char *out = (char *) palloc0(8 + text.len) + 8;
    size_t slashes = 0;

    for (size_t i = 0; i < text.len; i++)
        slashes += text.data[i] == '/';
    *pointer = (JsonPointer){0, palloc(slashes * sizeof(HashedName))};
    if (text.len > 0 && text.data[0] != '/')
        return false;

    for (size_t i = 0; i < text.len;)
    {
        const char *start = out;

        for (i++; i < text.len && text.data[i] != '/'; i++)
        {
            if (text.data[i] != '~')
                *out++ = text.data[i];
            else if (++i < text.len && (text.data[i] == '0' || text.data[i] == '1'))
                *out++ = text.data[i] == '0' ? '~' : '/';
            else
                return false;
        }
        pointer->tokens[pointer->count++] = name_of(span_of(start, out - start));
    }
    return true;
}

uint32
pointer_index(const HashedName *token)
{
    uint32 index = 0;

    if (token->len == 0 || token->len > 9 || (token->len > 1 && token->data[0] == '0'))
        return PG_UINT32_MAX;
    for (uint32 i = 0; i < token->len; i++)
    {
        if (token->data[i] < '0' || token->data[i] > '9')
            return PG_UINT32_MAX;
        index = index * 10 + (token->data[i] - '0');
    }
    return index;
}

RawValue
pointer_step(RawValue value, const HashedName *token)
{
    if (value.type == RAW_OBJECT)
        return name_member(value, token);
    if (value.type == RAW_ARRAY && pointer_index(token) < raw_count(value))
        return raw_item(value, pointer_index(token));
    return (RawValue){NULL, 0, RAW_ABSENT};
}
