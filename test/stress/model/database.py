"""Sets the database up for a history, and lets time pass in it."""

from calls.guards import TABLES
from calls.operations import STEPS
from contract.manifests import USER_KIND, USER_SCHEMA

# The only place where the test knows of private tables.
CLOCKS = {
    "lease_data": ["expires_at"],
    "commit_data": ["committed_at"],
    "bookmark_data": ["written_at"],
    "cut_data": ["stored_at"],
    "item_data": ["claimed_at", "expires_at"],
    "event_data": ["occurred_at"],
    "manifest_data": ["stored_at", "retired_at"],
    "manifest_doc_data": ["retired_at"],
    "hold_data": ["until"],
    "file_list_data": ["released_at"],
}


def create_tables(connection):
    """What is written to TABLE_below lands in the table: through a view, or in a partition."""
    connection.query("CREATE TABLE plain (n integer)")
    connection.query("CREATE VIEW plain_below AS TABLE plain")
    connection.query("CREATE TABLE parted (n integer) PARTITION BY RANGE (n)")
    connection.query("CREATE TABLE parted_below PARTITION OF parted DEFAULT")


def start_anew(connection):
    connection.query(f"DROP TABLE IF EXISTS {', '.join(TABLES)} CASCADE")
    create_tables(connection)
    connection.query("DROP EXTENSION ckpt CASCADE")
    connection.query(f"DROP DOMAIN IF EXISTS {USER_KIND}")
    connection.query("CREATE EXTENSION ckpt")
    connection.query("CALL ckpt.kind_create($1, $2)", [USER_KIND, USER_SCHEMA])
    for step in STEPS:
        connection.query(f"CREATE OR REPLACE FUNCTION {step} RETURNS jsonb IMMUTABLE RETURN $1")


def pass_a_day(connection):
    """Moves every stored time back. Ages then differ by days, which no slow machine can blur."""
    for table, columns in CLOCKS.items():
        earlier = ", ".join(f"{column} = {column} - interval '24 hours'" for column in columns)
        connection.query(f"ALTER TABLE ckpt.{table} DISABLE TRIGGER guard_table")
        connection.query(f"UPDATE ckpt.{table} SET {earlier}")
        connection.query(f"ALTER TABLE ckpt.{table} ENABLE ALWAYS TRIGGER guard_table")
