/* The engine's entry points: compiling, linting, judging and reporting. */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "schema/lint/lint.h"
#include "schema/plan/plan.h"
#include "schema/report/report.h"
#include "schema/schema.h"
#include "value/text.h"

/* For merging, in nodes and names handled. */
#define PLANNING_EFFORT(source_bytes) (200000 + (int64) (source_bytes) / 8)

#define ROOM_FOR_SHAPES(program_bytes) (4096 + (program_bytes) / 2)

/* Nodes point into the source for names, limits and enums. */
static RawValue
kept_copy(SchemaProgram *program, RawValue value)
{
    if (value.type >= RAW_ARRAY)
        value.data = memcpy(program_alloc(program, value.len), value.data, value.len);
    return value;
}

static SchemaProgram *
empty_program(const SchemaSource *source)
{
    SchemaProgram *program = palloc0(sizeof *program);
    size_t bytes = (size_t) source->schema.len + source->refs.len;

    if (source->refs.type != RAW_OBJECT)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("refs must be an object from URIs to schemas, not %s", describe_type(source->refs.type)));
    if (bytes > SCHEMA_MAX_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the schema with its refs has %zu bytes, and may have at most %d", bytes,
                       SCHEMA_MAX_BYTES));

    program->context = CurrentMemoryContext;
    program->strict = source->strict;
    program->text_is_utf8 = GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
    return program;
}

SchemaProgram *
schema_compile(const SchemaSource *source)
{
    SchemaProgram *program = empty_program(source);
    size_t bytes = (size_t) source->schema.len + source->refs.len;
    SchemaSource kept = *source;
    MemoryContext scratch;
    Parser parser;
    ListCell *cell;

    kept.schema = kept_copy(program, source->schema);
    kept.refs = kept_copy(program, source->refs);

    scratch = AllocSetContextCreate(program->context, "ckpt schema compiler", ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(scratch);
    program->root = schema_parse(&parser, program, &kept, true);
    schema_analyse(&parser);
    schema_plan(&parser, PLANNING_EFFORT(bytes));
    foreach (cell, parser.nodes)
        ((SchemaNode *) lfirst(cell))->work = NULL;
    MemoryContextSwitchTo(program->context);
    MemoryContextDelete(scratch);

    /* Counted now, so that a cache which measures the program once has room for what it learns. */
    program->room_for_shapes = ROOM_FOR_SHAPES(MemoryContextMemAllocated(program->context, false));
    program->outside_bytes += program->room_for_shapes;
    return program;
}

List *
schema_lint(const SchemaSource *source)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt schema lint", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(scratch);
    SchemaProgram *program = empty_program(source);
    Parser parser;
    List *rows;

    program->root = schema_parse(&parser, program, source, false);
    schema_analyse(&parser);
    rows = lint_nodes(&parser, outer);
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(scratch);
    return rows;
}

size_t
schema_outside_bytes(const SchemaProgram *program)
{
    return program->outside_bytes;
}

/*
 * Reading more times than the server does can also fail a document, as under a negation. What an older
 * constraint has let in must still pass, so it gets a second run in which the server reads them.
 */
static pg_noinline bool
matches_with_server_times(const SchemaProgram *program, RawValue document)
{
    Run run = run_begin(program, document);
    bool matches;

    run.server_reads_times = true;
    matches = plan_admits(program->plan, document, &run);
    run_end(&run);
    return matches;
}

bool
schema_matches(const SchemaProgram *program, RawValue document)
{
    Run run = run_begin(program, document);
    bool matches = plan_admits(program->plan, document, &run);

    run_end(&run);
    return matches ||
           (run.has_read_times && !program->strict && matches_with_server_times(program, document));
}

void
schema_report(const SchemaProgram *program, RawValue document, DocReading *reading)
{
    if (!schema_matches(program, document))
        report_violations(program, document, reading);
}
