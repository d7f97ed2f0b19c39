/* The documents of manifests. One lasts until its manifest is retired and prune finds that old enough. */
#ifndef CKPT_STATE_MANIFEST_DOC_H
#define CKPT_STATE_MANIFEST_DOC_H

#include "gate/key.h"

extern Table manifest_doc_table;

/* doc is detoasted. */
void manifest_doc_insert(const Key *key, int64 seq, Datum doc);

/* For a manifest that is not retired. Any token in it is redacted for a caller who may only read the key. */
NullableDatum manifest_doc_read(const Key *key, int64 seq);

/* Leaves the document to prune, and returns it. */
NullableDatum manifest_doc_retire(const Key *key, int64 seq, NullableDatum retired_at);

#endif
