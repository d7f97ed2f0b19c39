/* The documents of manifests. One lasts until its manifest is retired and prune finds that old enough. */
#ifndef CKPT_STATE_BACKUP_MANIFEST_DOC_H
#define CKPT_STATE_BACKUP_MANIFEST_DOC_H

#include "gate/key.h"

extern Table manifest_doc_table;

/* For both, doc is detoasted. */
bool manifest_doc_holds_token(Datum doc);
void manifest_doc_insert(const Key *key, int64 seq, Datum doc);

/* For a manifest that is not retired. Any token in it is redacted for a caller who may only read the key. */
NullableDatum manifest_doc_read(const Key *key, const Row *manifest);

/* Leaves the document to prune, and returns it. */
NullableDatum manifest_doc_retire(const Key *key, int64 seq, NullableDatum retired_at);

#endif
