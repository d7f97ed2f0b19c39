/* What a subschema says only to the report: writeOnly, discriminator, and how its references are spelt. */
#include "postgres.h"

#include "schema/parse/parse.h"

static bool
is_text(RawValue value, const char *text)
{
    return value.type == RAW_STRING && span_is(raw_text(value), text);
}

/* These count in every draft, and beside $ref. One of the wrong type is ignored, as it decides no verdict. */
void
parse_notes(const Reading *reading)
{
    SchemaProgram *program = reading->parser->program;
    SchemaNode *node = reading->node;
    RawValue source = node->work->source;
    RawValue write_only = raw_field(source, "writeOnly");

    node->is_secret = (write_only.type == RAW_BOOLEAN && write_only.len) ||
                      is_text(raw_field(source, "format"), "password");
    program->has_secrets |= node->is_secret;
    node->has_plain_reference = has_keyword(reading, KW_REF);
    node->has_recursive_reference = has_keyword(reading, KW_RECURSIVE_REF);
    if (node->logic != NULL)
    {
        node->logic->any_of.source = reading->values[KW_ANY_OF];
        node->logic->one_of.source = reading->values[KW_ONE_OF];
        node->logic->discriminator = raw_field(source, "discriminator");
    }
}
