/* The installed extension: its version, and the objects that belong to it. */
#ifndef CKPT_STORE_EXTENSION_H
#define CKPT_STORE_EXTENSION_H

/* Both raise 55000 for an object that is missing, or is not the extension's own. */
Oid extension_relation(const char *name);
Oid extension_function(const char *extension, const char *name, const Oid *argument_types, int count);

/* The setting ckpt.library_version. */
extern char *library_version;

/* Registers the callback that notices an update. */
void extension_init(void);

/* Raises 57000 unless the installed SQL is of this library's version. Arguments may be read only after it. */
void extension_require_current(void);

/* InvalidOid if there is none with exactly these argument types. */
Oid function_in_schema(Oid schema, const char *name, const Oid *argument_types, int count);

#endif
