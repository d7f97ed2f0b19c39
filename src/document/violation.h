/* One pass over a document: what it has found wrong, and where. */
#ifndef CKPT_DOCUMENT_VIOLATION_H
#define CKPT_DOCUMENT_VIOLATION_H

#include "nodes/pg_list.h"

#include "document/type.h"

/* A place in a document, linked through the walker's stack. NULL is the root. Only a violation spells it out.
 */
struct DocPath
{
    const DocPath *parent;
    const Span *key; /* NULL for an item of a list */
    uint32 index;
};

/* The last step comes first. */
List *doc_path_steps(const DocPath *path);

typedef struct Violation
{
    char *path;
    const char *code;
    char *message;
    char *instance_location; /* JSON Pointers, where the reading asks for them and they are known */
    char *keyword_location;
} Violation;

struct DocReading
{
    bool verdict_only;       /* stop at the first violation, and do not describe it */
    bool structure_only;     /* content rules do not count */
    void *context;           /* for the kind's rule functions */
    const RawValue *located; /* the document, if violations are to have locations */

    bool invalid;
    bool done; /* nothing that is found from here on would be kept */
    List *violations;
};

/* A broken rule at path, or at the field below it that "below" names, as in ".artifact.uri". */
void doc_report_structure(DocReading *reading, const DocPath *path, const char *below, const char *code,
                          const char *format, ...) pg_attribute_printf(5, 6) pg_attribute_cold;

/* The arguments are not evaluated where content rules do not count. */
#define doc_report_content(reading, ...)                                                                     \
    ((reading)->structure_only ? (void) 0 : doc_report_structure(reading, __VA_ARGS__))

/* The walker's own findings. */
void doc_report_misfit(DocReading *reading, const DocPath *path, const DocType *type, RawValue found,
                       const char *code) pg_attribute_cold;
void doc_report_broken_rule(DocReading *reading, const DocPath *path, const DocType *type,
                            DocValue *found) pg_attribute_cold;
void doc_report_unknown_field(DocReading *reading, const DocPath *path, const DocShape *shape,
                              RawValue object) pg_attribute_cold;

/* Whether a string seems to hold an object or an array that was encoded twice. */
bool looks_like_json(Span text);

/* For use inside ereport: the violations as DETAIL, a line each, and a hint. */
int errdetail_violations(const DocReading *reading);

/* "1 violation", "2 violations" and so on. */
char *doc_violation_count(const DocReading *reading);

#endif
