\echo Use "CREATE EXTENSION ckpt CASCADE" to load this file. \quit

-- This script runs as a superuser, and whoever installs it may own schema ckpt and have filled it with
-- overloads. So nothing is looked up there unless it is qualified.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The C code reads the tables as heaps.
SET LOCAL default_table_access_method = heap;

GRANT USAGE ON SCHEMA ckpt TO PUBLIC;
