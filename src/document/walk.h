/* The one walker: checks a value against its type and reads it into the type's struct, without allocating. */
#ifndef CKPT_DOCUMENT_WALK_H
#define CKPT_DOCUMENT_WALK_H

#include "document/violation.h"

/* out has doc_size(type) bytes. The depth of the recursion is that of the type, whatever the value. */
void doc_walk(DocReading *reading, const DocPath *path, const DocType *type, RawValue value, void *out);

/* The walk through a list or a map. It must stay in one place, because its paths point at each other. */
typedef struct DocItems
{
    DocReading *reading;
    const DocType *type;
    DocPath list_path;
    DocPath path; /* of the current item; its index counts from 0 */
    Span list_name;
    Span key; /* of the current item of a map */
    bool key_sound;
    uint32 count;
    RawCursor keys;
    RawCursor values;
} DocItems;

/* list is the field "name" of the object at path; with a NULL name it is itself at path. */
void doc_begin_items(DocItems *items, DocReading *reading, const DocPath *path, const char *name,
                     const DocType *type, const DocValue *list);

/* Walks the next item into out. False at the end, and at once for a list that is not sound. */
bool doc_next_item(DocItems *items, void *out);

/* Raises 23514 if the reading found violations. "what" names the document in the message. */
void doc_require_valid(const DocReading *reading, const char *what);

/* Walks a whole document and raises 23514 unless it is valid. */
void doc_read_valid(const char *what, const DocType *type, RawValue document, void *out, void *context);

#endif
