"""The rows that the manual shows, by suite and by the name of their block in the page.

The terminal gets every row. The page gets those that a user would ask for, and all in which ckpt loses.
"""

from selection import Figure, Pick, Result, Table, Time, WorstSet

Line = tuple[str | Figure, ...]

IN_MEMORY, IN_A_SCAN, COPY = "a user's kind in memory", "a user's kind in a scan", "COPY into a user's kind"


def means(work: str, beside: str, optional: bool = False) -> tuple[Pick, Pick]:
    return (
        Pick(f"{work}, [0-9]* published set*", beside, optional=True),
        Pick(f"{work}, [0-9]* generated set*", beside, optional),
    )


def on_sets(work: str, beside: str, optional: bool = False) -> Line:
    picks = means(work, beside, optional)
    return (beside, *map(Result, picks), WorstSet(*picks))


def timed(work: str, beside: str = "*", optional: bool = False) -> Line:
    pick = Pick(work, beside, optional)
    return Result(pick), Time(pick)


def by_flush(call: str) -> Line:
    return Result(Pick(f"{call}, *, no flush")), Result(Pick(f"{call}, *, flush"))


KINDS = Table(
    ("Work", "Beside", "Published sets", "Generated sets", "Worst set"),
    ("validating in memory", "(ckpt's time)", *map(Time, means(IN_MEMORY, "Blaze")), ""),
    ("", *on_sets(IN_MEMORY, "Blaze")),
    ("", *on_sets(IN_MEMORY, "Ajv")),
    ("", *on_sets(IN_MEMORY, "jsonschema-rs", optional=True)),
    ("validating in a scan", *on_sets(IN_A_SCAN, "only fetching")),
    ("", *on_sets(IN_A_SCAN, "doc::text")),
    ("`COPY` into a kind", *on_sets(COPY, "plain jsonb")),
)

KIND_CHANGES = Table(
    ("Work", "Beside", "Result", "ckpt's time"),
    (
        "a writer's longest stall while 1,000,000 rows get another schema",
        "`ALTER TABLE`",
        *timed("a writer's longest stall*"),
    ),
    (
        "the first `INSERT` after others' DDL, with a 350 kB schema",
        "a kind of 0.2.0",
        *timed("the first INSERT after *"),
    ),
)

BY_SIZE, BY_STYLE = (
    Pick(f"ingest_lines into a kind, [0-9]* {family} sets") for family in ("sized", "generated")
)
COLUMNS = "ingest_lines into ten columns"
GUARDED = "COPY into a guarded table"
INGEST = Table(
    ("Work", "Beside", "Result", "Worst set"),
    ("into a kind, sized sets", "`COPY` into plain jsonb", Result(BY_SIZE), WorstSet(BY_SIZE)),
    ("into a kind, generated sets", "`COPY` into plain jsonb", Result(BY_STYLE), WorstSet(BY_STYLE)),
    ("into ten typed columns", "`jsonb_populate_recordset`", Result(Pick(COLUMNS, "jsonb_*")), ""),
    ("", "`COPY` of CSV", Result(Pick(COLUMNS, "COPY *")), ""),
    ("one in 1,000 is no JSON", "none is bad", Result(Pick("one bad record * parser")), ""),
    ("one in 1,000 breaks the kind", "none is bad", Result(Pick("one bad record * kind")), ""),
    ("one in 1,000 is a duplicate", "none is bad", Result(Pick("one bad record * index")), ""),
    ("`COPY` under a guard", "no guard", Result(Pick(f"{GUARDED}, *")), ""),
)

CATALOG = Table(
    ("Call", "Beside", "No flush", "Flush"),
    ("`cursor_advance`", "a bare `UPDATE`", *by_flush("cursor_advance")),
    ("`cursor_advance_batch`, 48 keys", "one `UPDATE`", Result(Pick("cursor_advance_batch, 48 keys*")), ""),
    ("`item_claim`", "`INSERT … ON CONFLICT`", Result(Pick("item_claim, *, no flush")), ""),
    ("`watermark_advance`", "PL/pgSQL", Result(Pick("watermark_advance, *, no flush")), ""),
    ("`bookmark_put`", "PL/pgSQL", *by_flush("bookmark_put")),
    ("`batch_commit`, 16 × 256 B", "PL/pgSQL", Result(Pick("batch_commit, 16 × 256 B")), ""),
)

A_SET = "is_valid, 3 stores"
BUILT_IN = Table(
    ("Work", "Beside", "Result"),
    ("`is_valid` in a scan", "PL/pgSQL", Result(Pick(A_SET, "PL/pgSQL*"))),
    ("", "a jsonpath", Result(Pick(A_SET, "a jsonpath"))),
    ("", "the jsquery extension", Result(Pick(A_SET, "jsquery*", optional=True))),
    ("`is_valid`, compressed", "only decompressing", Result(Pick(f"{A_SET}, compressed"))),
    ("`is_valid`, from text", "only parsing", Result(Pick(f"{A_SET}, from text"))),
    ("`COPY` under a CHECK or trigger", "no validation", Result(Pick("COPY under *"))),
    ("`is_valid` by JSON Schema", "the built-in kind", Result(Pick("checkpoint_set example, with *"))),
    ("the same, no `x-ckpt-rules`", "the built-in kind", Result(Pick("checkpoint_set example, without *"))),
    ("`batch_fingerprint`, 4 KiB to 64 MiB", "SQL", Result(Pick("batch_fingerprint, *", "SQL *"))),
    ("", "only SHA-256", Result(Pick("batch_fingerprint, *", "SHA-256 *"))),
    (
        "`fingerprint_agg`, 1,000,000 rows",
        "`sha256(string_agg(…))`",
        Result(Pick("fingerprint_agg, 1,000,000 rows*", "sha256 of string_agg")),
    ),
    ("", "only SHA-256", Result(Pick("fingerprint_agg, 1,000,000 rows*", "SHA-256 *"))),
)

GROWTH = Table(
    ("Work", "Beside", "Result", "ckpt's time"),
    ("`batch_commit` after 1,000,000 batches", "10,000", *timed("batch_commit, 1,000,000 *")),
    ("a sink's first batch among 5,000 sinks", "500", *timed("a sink's first batch, *")),
    ("`item_claim` after 10,000,000 random ids", "100,000", *timed("item_claim, 10,000,000 *, random ids")),
    ("`bookmark_get` among 1,000,000 keys", "1,000", *timed("bookmark_get, 1,000,000 keys")),
    ("`bookmark_put` among 1,000,000 keys", "1,000", *timed("bookmark_put, 1,000,000 keys")),
    ("`manifest_latest` among 100,000 manifests", "100", Result(Pick("manifest_latest, 100,000 *")), ""),
    ("`manifest_put` among 100,000 manifests", "100", Result(Pick("manifest_put, 100,000 *")), ""),
    ("`manifest_expire` of 100,000 manifests", "10,000", *timed("manifest_expire, 100,000 *")),
    ("`manifest_at` among 100,000 manifests", "100", *timed("manifest_at, 100,000 *")),
    ("`manifest_plan` of 100,000 manifests", "10,000", *timed("manifest_plan, 100,000 *")),
    (
        "`manifests` with `doc`, for each of 100,000",
        "a plain table",
        *timed("the view manifests with doc, *"),
    ),
    ("`manifest_put` of 78 kB, with lz4", "with pglz", *timed("manifest_put of 78 kB")),
    ("`manifest_put` with 100,000 files", "10,000", *timed("manifest_put with 100,000 files")),
    ("expiring 1,000 files among 10,000,000", "100,000", *timed("files_expire and files_forget *")),
    ("`chain_verify` of 1,000,000 entries", "hashing in SQL", *timed("chain_verify, 1,000,000 entries")),
    ("the first call with a 1 MB schema", "100 kB", *timed("matches_schema, first call with a 1 MB schema")),
    ("`violations` under an `allOf` of 5,000", "500", *timed("violations, an allOf of 5,000")),
    ("a rule that looks up 10,000 names", "1,000", *timed("a user's kind, 10,000 look-ups *")),
    ("reading `status` for 100,000 keys", "", Result(Pick("status, 100,000 *")), ""),
    ("a connection's memory after 100,000 schemas", "", Result(Pick("backend memory, 100,000 *")), ""),
    ("its memory with manifests of 16 MiB", "", Result(Pick("backend memory, 4 manifests *")), ""),
)

RATES = Table(
    ("Call", "No flush", "Flush"),
    ("`cursor_advance`", *by_flush("cursor_advance")),
    ("`bookmark_put`", *by_flush("bookmark_put")),
    ("`batch_commit`, 16 × 256 B", *by_flush("batch_commit of 16 × 256 B")),
)

CLIENTS = Table(
    ("Work", "Beside", "Result", "ckpt's time"),
    ("`load`, CPU time", "a loop with a bare `UPDATE`", *timed("load, CPU time *")),
    ("`aio.load`, CPU time", "the same on asyncio", *timed("aio.load, CPU time *")),
    ("`pg_ckpt.fingerprint`", "`json.dumps` and SHA-256", Result(Pick("pg_ckpt.fingerprint, *")), ""),
    ("`pg-ckpt load`, 250 MB of JSON Lines", "`\\copy` into jsonb", *timed("pg-ckpt load, JSON * one job")),
    ("the same with two jobs", "`\\copy` into jsonb", *timed("pg-ckpt load, JSON * two jobs")),
    ("`pg-ckpt load`, 2,000,000 rows of CSV", "`\\copy`", Result(Pick("pg-ckpt load, CSV *", "psql *")), ""),
    ("the same, 100,000 rows", "pgloader", Result(Pick("pg-ckpt load, CSV *", "pgloader")), ""),
    ("`pg-ckpt load`, 10,000 known files", "`sha256sum`", *timed("pg-ckpt load, a second run *")),
    ("`pg-ckpt status`, 100,000 keys", "", "", Result(Pick("pg-ckpt status, *"))),
    ("Kafka in Python", "auto-commit", Result(Pick("Kafka in Python, *")), ""),
    (
        "`consume` with `into`, records of 500 B",
        "auto-commit with `COPY`, unchecked",
        *timed("consume with into, *"),
    ),
    ("Kafka in Java", "auto-commit", Result(Pick("Kafka in Java, *")), ""),
    ("Spark, 1,000 rows", "its JDBC writer", *timed("Spark, a batch of 1,000 rows")),
    ("Spark, 30,000 rows", "its JDBC writer", *timed("Spark, a batch of 30,000 rows", optional=True)),
    ("Spark, 500,000 rows", "its JDBC writer", *timed("Spark, a batch of 500,000 rows", optional=True)),
)

TABLES = {
    "speed": {
        "kinds": KINDS,
        "kind-changes": KIND_CHANGES,
        "ingest": INGEST,
        "catalog": CATALOG,
        "built-in": BUILT_IN,
    },
    "scale": {"growth": GROWTH, "rates": RATES},
    "clients": {"clients": CLIENTS},
}

CHART = (
    BY_SIZE,
    BY_STYLE,
    *means(IN_MEMORY, "Blaze"),
    *means(IN_MEMORY, "Ajv"),
    *means(IN_MEMORY, "jsonschema-rs", optional=True),
    Pick("cursor_advance, 8 clients, flush"),
    Pick("bookmark_put, 8 clients, flush"),
    Pick("item_claim, 8 clients, no flush"),
    Pick("fingerprint_agg, 1,000,000 rows", "sha256 of string_agg"),
    Pick(f"{GUARDED}, *"),
    *means(COPY, "plain jsonb"),
    *means(IN_A_SCAN, "only fetching"),
)
