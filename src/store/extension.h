/* Finding the objects that belong to an extension. */
#ifndef CKPT_STORE_EXTENSION_H
#define CKPT_STORE_EXTENSION_H

/* Both raise 55000 for an object that is missing, or is not the extension's own. */
Oid extension_relation(const char *name);
Oid extension_function(const char *extension, const char *name, const Oid *argument_types, int count);

/* Of ckpt's SQL in this database: 2 for 0.2.x. Anything past the versions 0.x counts as the newest. */
int extension_minor_version(void);

/* InvalidOid if there is none with exactly these argument types. */
Oid function_in_schema(Oid schema, const char *name, const Oid *argument_types, int count);

#endif
