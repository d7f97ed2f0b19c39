/* The list of built-in kinds, and finding one by name. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "document/export.h"
#include "kind/kinds.h"
#include "kind/user_kinds.h"
#include "producer/krabka/chain.h"
#include "producer/krabka/cut.h"
#include "producer/laminar/batch.h"
#include "producer/rocketmq/capabilities.h"
#include "producer/rocketmq/checkpoint.h"
#include "value/text.h"

/* Room for the struct of any kind. */
#define DOCUMENT_VALUES 64

const Kind kinds[] = {
    {"checkpoint_set", &rocketmq_set_type,
     "one restorable snapshot of a cluster: its controller and its stores"},
    {"artifact", &rocketmq_artifact_type, "where the bytes of one checkpoint are, and their hash"},
    {"offsets", &rocketmq_offsets_type, "the log positions of a store"},
    {"storage_identity", &rocketmq_identity_type, "the volume and log generation of a store"},
    {"controller_request", &rocketmq_controller_request_type, "asks the controller for a snapshot"},
    {"controller_manifest", &rocketmq_controller_type, "the controller's snapshot"},
    {"store_request", &rocketmq_store_request_type, "asks a store for a checkpoint"},
    {"store_manifest", &rocketmq_store_type, "one store's checkpoint"},
    {"restore_verification", &rocketmq_verification_type,
     "the proof that one checkpoint was restored and checked"},
    {"store_capabilities", &store_capabilities_type, "what a store says about itself"},
    {"capabilities", &capabilities_type, "the checkpoint policy of a node"},
    {"commit_namespace", &namespace_type, "the pipeline, deployment and sink that a cursor belongs to"},
    {"commit_cursor", &cursor_type, "the last checkpoint that a sink committed, and under which token"},
    {"commit_batch", &commit_batch_type, "the prepared parts of many writers, to commit as one"},
    {"abort_batch", &abort_batch_type, "the parts of a checkpoint that will never commit"},
    {"chain_record", &chain_record_type, "the place of a segment's manifest in a hash chain"},
    {"cut", &cut_type, "one consistent position across many topic partitions"},
    {NULL, NULL, NULL},
};

static Span names[lengthof(kinds) - 1];

void
kinds_prepare(void)
{
    for (const Kind *kind = kinds; kind->name != NULL; kind++)
    {
        if (doc_size(kind->type) > DOCUMENT_VALUES * sizeof(DocValue))
            elog(ERROR, "kind \"%s\" has too many fields", kind->name);
        doc_prepare(kind->type);
        names[kind - kinds] = span_of_cstring(kind->name);
    }
    user_kinds_prepare();
}

const Kind *
kind_built_in(Span name)
{
    for (size_t i = 0; i < lengthof(names); i++)
        if (span_equal(name, names[i]))
            return &kinds[i];
    if (memchr(name.data, '.', name.len) != NULL)
        return NULL;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown kind %s", text_quoted(name)),
            errhint("The view ckpt.kinds lists the built-in ones. A kind of your own is named schema.name."));
}

const Kind *
kind_named(Span name)
{
    const Kind *kind = kind_built_in(name);
    Kind *copy;
    uint64 era;

    if (kind != NULL)
        return kind;
    copy = palloc(sizeof *copy);
    *copy = *user_kind_named(name, &era);
    copy->name = pstrdup(copy->name);
    return copy;
}

/* The program of a kind from kind_named may have been evicted since. */
static const CachedProgram *
program_of(const Kind *kind)
{
    uint64 era;

    if (unlikely(!program_is_cached(kind->program)))
        kind = user_kind_named(span_of_cstring(kind->name), &era);
    return kind->program.cached;
}

void
kind_check(const Kind *kind, RawValue document, DocReading *reading)
{
    DocValue values[DOCUMENT_VALUES];

    raw_prefetch(document);
    if (kind->type != NULL)
        doc_walk(reading, NULL, kind->type, document, values);
    else
        schema_report(program_of(kind)->program, document, reading);
}

Datum
kind_json_schema(const Kind *kind)
{
    if (kind->type == NULL)
        return PointerGetDatum(PG_DETOAST_DATUM_COPY(program_of(kind)->spec.schema));
    return DirectFunctionCall1(jsonb_in,
                               CStringGetDatum(doc_json_schema(kind->type, kind->name, kind->description)));
}

void
kind_require_valid(const Kind *kind, RawValue document)
{
    DocReading reading = {0};

    kind_check(kind, document, &reading);
    doc_require_valid(&reading, kind->name);
}
