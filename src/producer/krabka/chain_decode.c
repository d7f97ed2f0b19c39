/*
 * Decodes a chain record's bytes with PostgreSQL's JSON lexer. Going through jsonb would lose what the format
 * cares about: repeated fields, 1e2 against 100, and that the version is judged before any escape is.
 */
#include "postgres.h"

#include <errno.h>

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "codec/chars.h"
#include "codec/utf8.h"
#include "compat/parser.h"
#include "producer/krabka/chain.h"
#include "value/text.h"

/* The parser cannot be cancelled. A real record has some 300 bytes. */
#define MAX_RECORD_BYTES ((size_t) 16 << 20)

enum
{
    VERSION,
    EPOCH_ID,
    SEQ,
    PREV_HEAD,
    HEAD,
    MANIFEST_VERSION_ID,
    FIELD_COUNT,
    UNKNOWN_FIELD = FIELD_COUNT
};

static const char *const field_names[] = {"version",   "epoch_id", "seq",
                                          "prev_head", "head",     "manifest_version_id"};

typedef struct Token
{
    JsonTokenType type;
    Span text; /* its data is NULL where there is no such token */
} Token;

typedef struct Members
{
    Token values[FIELD_COUNT]; /* of a container, its opening bracket */
    const char *stray;         /* the first key that is unknown or repeated */
    const char *second_version;
} Members;

static Token
next_token(JsonLexContext *lexer)
{
    CHECK_FOR_INTERRUPTS();
    if (json_lex(lexer) != JSON_SUCCESS)
        elog(ERROR, "JSON that was parsed could not be read again");
    return (Token){lexer->token_type,
                   span_of(lexer->token_start, (size_t) (lexer->token_terminator - lexer->token_start))};
}

/* The text of a string token, in the database's encoding. Its data is NULL for anything else, and for a bad
 * escape. */
static Span
string_of(Token token)
{
    JsonLexContext *lexer;
    JsonParseErrorType error;

    if (token.text.data == NULL || token.type != JSON_TOKEN_STRING)
        return span_of(NULL, 0);
    lexer = begin_lexer(text_from_utf8(token.text), GetDatabaseEncoding(), true);
    error = json_lex(lexer);
    if (is_untranslatable(error))
        ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
                errmsg("the chain record has a character that encoding %s cannot hold",
                       GetDatabaseEncodingName()));
    return error == JSON_SUCCESS ? span_of(lexer->strval->data, (size_t) lexer->strval->len)
                                 : span_of(NULL, 0);
}

/* As string_of, where only ASCII can be right: the verdict on the rest must not depend on the database's
 * encoding. */
static Span
ascii_string_of(Token token)
{
    Span raw = token.text;

    if (!chars_are_ascii(raw))
        return span_of(NULL, 0);
    for (size_t i = 0; i < raw.len; i++)
        if (raw.data[i] == '\\' && raw.data[++i] == 'u' && memcmp(raw.data + i + 1, "008", 3) >= 0)
            return span_of(NULL, 0);
    return string_of(token);
}

static int
field_of(Token key)
{
    /* Longer than the longest name with every letter escaped. */
    Span name = key.text.len <= 128 ? ascii_string_of(key) : span_of(NULL, 0);
    int field = 0;

    while (field < FIELD_COUNT && !span_is(name, field_names[field]))
        field++;
    return field;
}

static int
nesting(JsonTokenType token)
{
    return (token == JSON_TOKEN_OBJECT_START || token == JSON_TOKEN_ARRAY_START) -
           (token == JSON_TOKEN_OBJECT_END || token == JSON_TOKEN_ARRAY_END);
}

/* The parser recurses, and would run out of stack on a long run of "[" before it found that none is closed.
 */
static bool
closes_its_brackets(JsonLexContext *lexer)
{
    int depth = 0;

    while (json_lex(lexer) == JSON_SUCCESS)
    {
        CHECK_FOR_INTERRUPTS();
        if (lexer->token_type == JSON_TOKEN_END)
            return depth == 0;
        depth += nesting(lexer->token_type);
    }
    return false;
}

/* The lexer stands after the opening brace of a well-formed object. */
static Members
read_members(JsonLexContext *lexer)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt chain record key", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(scratch);
    Members members = {0};

    for (Token key = next_token(lexer); key.type == JSON_TOKEN_STRING; key = next_token(lexer))
    {
        int field = field_of(key);
        Token value;

        MemoryContextReset(scratch);
        next_token(lexer);
        value = next_token(lexer);
        for (int depth = nesting(value.type); depth > 0;)
            depth += nesting(next_token(lexer).type);

        if (field != UNKNOWN_FIELD && members.values[field].text.data == NULL)
            members.values[field] = value;
        else if (field == VERSION)
            members.second_version = key.text.data;
        else if (members.stray == NULL)
            members.stray = key.text.data;

        if (next_token(lexer).type != JSON_TOKEN_COMMA)
            break;
    }
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(scratch);
    return members;
}

static bool
is_given(Token token)
{
    return token.text.data != NULL && token.type != JSON_TOKEN_NULL;
}

static bool
read_seq(Token token, uint64 *seq)
{
    char *digits;

    if (token.type != JSON_TOKEN_NUMBER || !is_given(token))
        return false;
    digits = pnstrdup(token.text.data, token.text.len);
    errno = 0;
    *seq = strtou64(digits, NULL, 10);
    return errno == 0 && strspn(digits, "0123456789") == token.text.len;
}

/* Returns the first field that is wrong, or FIELD_COUNT. */
static int
read_fields(const Token *values, ChainRecord *record)
{
    if (!uuid_read(ascii_string_of(values[EPOCH_ID]), record->epoch_id))
        return EPOCH_ID;
    if (!read_seq(values[SEQ], &record->seq))
        return SEQ;
    if (!hex_read(ascii_string_of(values[PREV_HEAD]), record->prev_head, SHA256_BYTES))
        return PREV_HEAD;
    record->has_head = is_given(values[HEAD]);
    if (record->has_head && !hex_read(ascii_string_of(values[HEAD]), record->head, SHA256_BYTES))
        return HEAD;
    record->manifest_version_id = string_of(values[MANIFEST_VERSION_ID]);
    if (is_given(values[MANIFEST_VERSION_ID]) && record->manifest_version_id.data == NULL)
        return MANIFEST_VERSION_ID;
    return FIELD_COUNT;
}

static ChainDecoding
malformed(ChainFault *fault, Span bytes, const char *at, const char *cause)
{
    *fault = (ChainFault){cause, at ? (size_t) (at - bytes.data) : bytes.len};
    return CHAIN_MALFORMED;
}

ChainDecoding
chain_record_decode(Span bytes, ChainRecord *record, ChainFault *fault)
{
    static const char *const demands[] = {
        [EPOCH_ID] = "expected a UUID in epoch_id",
        [SEQ] = "expected an integer from 0 to 2^64-1 in seq",
        [PREV_HEAD] = "expected 64 hex digits in prev_head",
        [HEAD] = "expected 64 hex digits or null in head",
        [MANIFEST_VERSION_ID] =
            "expected null or a string without U+0000 or a lone surrogate in manifest_version_id",
    };
    size_t valid;
    JsonSemAction no_actions = {0};
    JsonLexContext *lexer;
    Token first;
    Members members;
    int wrong;

    if (bytes.len > MAX_RECORD_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a chain record must be at most %zu bytes, found %zu", MAX_RECORD_BYTES, bytes.len));
    valid = utf8_valid_length(bytes);
    if (valid < bytes.len)
        return malformed(fault, bytes, bytes.data + valid, "expected UTF-8 text");
    lexer = begin_lexer(bytes, PG_UTF8, false);
    if (!closes_its_brackets(lexer))
        return malformed(fault, bytes, lexer->token_start, "expected JSON");
    lexer = begin_lexer(bytes, PG_UTF8, false);
    if (pg_parse_json(lexer, &no_actions) != JSON_SUCCESS)
        return malformed(fault, bytes, lexer->token_start, "expected JSON");

    lexer = begin_lexer(bytes, PG_UTF8, false);
    first = next_token(lexer);
    if (first.type != JSON_TOKEN_OBJECT_START)
        return malformed(fault, bytes, first.text.data, "expected a JSON object");
    members = read_members(lexer);

    if (members.second_version)
        return malformed(fault, bytes, members.second_version, "found version twice");
    if (!is_given(members.values[VERSION]))
        return CHAIN_UNVERSIONED;
    if (!span_is(members.values[VERSION].text, "0"))
        return CHAIN_UNKNOWN_VERSION;
    if (members.stray)
        return malformed(fault, bytes, members.stray, "found a field that is unknown or repeated");

    wrong = read_fields(members.values, record);
    return wrong == FIELD_COUNT ? CHAIN_DECODED
                                : malformed(fault, bytes, members.values[wrong].text.data, demands[wrong]);
}
