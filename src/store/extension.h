/* Finding the objects that belong to an extension. Both of the first raise 55000 for one that does not. */
#ifndef CKPT_STORE_EXTENSION_H
#define CKPT_STORE_EXTENSION_H

Oid extension_relation(const char *name);
Oid extension_function(const char *extension, const char *name, const Oid *argument_types, int count);

/* InvalidOid if there is none with exactly these argument types. */
Oid function_in_schema(Oid schema, const char *name, const Oid *argument_types, int count);

#endif
