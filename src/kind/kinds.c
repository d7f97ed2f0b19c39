#include "postgres.h"

#include "format/krabka/chain.h"
#include "format/krabka/cut.h"
#include "format/laminar/batch.h"
#include "format/rocketmq/capabilities.h"
#include "format/rocketmq/checkpoint.h"
#include "kind/kinds.h"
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

void
kinds_prepare(void)
{
    for (const Kind *kind = kinds; kind->name != NULL; kind++)
    {
        if (doc_size(kind->type) > DOCUMENT_VALUES * sizeof(DocValue))
            elog(ERROR, "kind \"%s\" has too many fields", kind->name);
        doc_prepare(kind->type);
    }
}

const Kind *
kind_named(Span name)
{
    for (const Kind *kind = kinds; kind->name != NULL; kind++)
        if (span_is(name, kind->name))
            return kind;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown kind %s", text_quoted(name)),
            errhint("The view ckpt.kinds lists them."));
}

void
kind_check(const Kind *kind, RawValue document, DocReading *reading)
{
    DocValue values[DOCUMENT_VALUES];

    raw_prefetch(document);
    doc_walk(reading, NULL, kind->type, document, values);
}

void
kind_require_valid(const Kind *kind, RawValue document)
{
    DocReading reading = {0};

    kind_check(kind, document, &reading);
    doc_require_valid(&reading, kind->name);
}
