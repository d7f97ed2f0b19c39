"""Cursors and bookmarks under pgbench, and what the access check costs."""

import itertools
from collections.abc import Iterator
from functools import partial

from harness import Bench, Database, expect
from pgbench import Pgbench, key_count, keys
from results import Benchmark, Kind, Row, compare

CURSOR_ADVANCE = "SELECT ckpt.cursor_advance(:key, :lap, :next, 7)"
BARE_UPDATE = """UPDATE baseline.cursors SET checkpoint_id = :next, fencing_token = 7
                 WHERE key = :key AND checkpoint_id = :lap AND fencing_token <= 7"""
BOOKMARK_PUT = """CALL {}.bookmark_put(:key, 'postgres-cdc', 2,
                                       jsonb_build_object('slot', 'orders', 'lsn', :next::bigint), 7)"""

# Tried in turn on a cursor at 1 whose fence is 7: the expected position, the token, and ckpt's SQLSTATE.
CURSOR_MOVES = (1, 7, "00000"), (1, 7, "KP003"), (5, 7, "KP002"), (2, 6, "KP001"), (2, 8, "00000")


def schemas(bench: Bench) -> list[str]:
    return ["ckpt", "baseline"] if bench.runs_baselines else ["ckpt"]


def under_load(call: str, clients: int, flush: bool) -> str:
    return f"{call}, {clients} client{'s' * (clients > 1)}, {'flush' if flush else 'no flush'}"


def create_cursors(bench: Bench, database: Database) -> None:
    database.run(f"SELECT count(ckpt.cursor_advance(key::text, 0, 1, 7)) FROM {keys(bench)}")


def create_bookmarks(bench: Bench, database: Database, schema: str) -> None:
    database.run(
        f"""DO $$ DECLARE name text; BEGIN
                FOR name IN SELECT key FROM {keys(bench)} LOOP
                    CALL {schema}.bookmark_put(name, 'postgres-cdc', 2, '{{"slot": "orders", "lsn": 1}}', 7);
                END LOOP;
            END $$"""
    )


def check_cursor_baseline(database: Database) -> None:
    """The UPDATE must move a cursor exactly when cursor_advance does."""
    database.run("SELECT ckpt.cursor_advance('k', 0, 1, 7); INSERT INTO baseline.cursors VALUES ('k', 1, 7)")
    for lap, token, state in CURSOR_MOVES:
        ours, theirs = (
            statement.replace("7", str(token))
            .replace(":key", "'k'")
            .replace(":lap", str(lap))
            .replace(":next", str(lap + 1))
            for statement in (CURSOR_ADVANCE, BARE_UPDATE)
        )
        expect(database.state_of(ours), state, ours)
        expect(database.connection.execute(theirs).rowcount == 1, state == "00000", theirs)


def cursors(clients: int, flush: bool, bench: Bench) -> Iterator[Row]:
    database = bench.new_database("catalog_baselines.sql")
    create_cursors(bench, database)
    statements = {"ckpt": CURSOR_ADVANCE}
    if bench.runs_baselines:
        database.run(f"INSERT INTO baseline.cursors SELECT key, 1, 7 FROM {keys(bench)}")
        check_cursor_baseline(database)
        statements["baseline"] = BARE_UPDATE
    database.run("VACUUM ANALYZE")
    loads = {schema: Pgbench(bench, database, text, clients, flush) for schema, text in statements.items()}
    times = bench.interleave(10, loads)
    for schema, load in loads.items():
        load.expect_writes(f"SELECT sum(checkpoint_id - 1) FROM {schema}.cursors WHERE key <> 'k'")
    work = under_load("cursor_advance", clients, flush)
    yield compare(work, "a bare UPDATE", Kind.SPEED, times["ckpt"], times["baseline"], 0.9 if flush else 1)


def check_bookmark_baseline(database: Database) -> None:
    for arguments, state in [
        ("'a', 2, '1', 7", "00000"),
        ("'a', 2, '2', 6", "KP001"),
        ("'b', 2, '3', 7", "KP005"),
        ("'a', 1, '4', 7", "KP005"),
        ("'a', 3, '5', 8", "00000"),
    ]:
        for schema in "ckpt", "baseline":
            statement = f"CALL {schema}.bookmark_put('k', {arguments})"
            expect(database.state_of(statement), state, statement)
    ours, theirs = (
        database.value(
            f"""SELECT array_agg((key, revision, owner, schema_version, data, written_by)::text
                                 ORDER BY revision)
                FROM {schema}.bookmark_history WHERE key = 'k'"""
        )
        for schema in ("ckpt", "baseline")
    )
    expect(theirs, ours, "the history of a bookmark")


def bookmarks(clients: int, flush: bool, bench: Bench) -> Iterator[Row]:
    database = bench.new_database("catalog_baselines.sql")
    for schema in schemas(bench):
        create_bookmarks(bench, database, schema)
    database.run("VACUUM ANALYZE")
    check_bookmark_baseline(database)
    loads = {
        schema: Pgbench(bench, database, BOOKMARK_PUT.format(schema), clients, flush)
        for schema in schemas(bench)
    }
    times = bench.interleave(10, loads)
    for schema, load in loads.items():
        load.expect_writes(
            f"""SELECT count(*) - {key_count(bench)} FROM {schema}.bookmark_history
                WHERE data -> 'lsn' = to_jsonb(revision)"""
        )
    work = under_load("bookmark_put", clients, flush)
    yield compare(work, "PL/pgSQL", Kind.SPEED, times["ckpt"], times["baseline"], 1.2)


def access(bench: Bench) -> Iterator[Row]:
    """Timed inside the server, where no round trip hides the check."""
    database = bench.new_database()
    # Roles outlive the database, so they carry its name.
    roles = {"granted": f"{database.name}_worker", "superuser": "NONE"}
    for team in range(50):
        group = f"{database.name}_team_{team}"
        database.run(f"CREATE ROLE {group}; CALL ckpt.grant_access('{group}', 'write', 'team-{team}/')")
    database.run(f"CREATE ROLE {roles['granted']} IN ROLE {database.name}_team_25")
    database.run(
        """CREATE PROCEDURE advance(prefix text, key_count integer, lap numeric) LANGUAGE plpgsql AS $$
           DECLARE
               nothing text;
           BEGIN
               FOR n IN 1 .. key_count LOOP
                   nothing := ckpt.cursor_advance(prefix || n, lap, lap + 1, 7);
                   COMMIT;
               END LOOP;
           END $$"""
    )
    # One connection and one set of keys for both, so that nothing differs but the role.
    laps, calls = itertools.count(), bench.calls_per_turn(1000, 10)

    def advance_as(role: str, _round: int) -> float:
        database.run(f"SET ROLE {role}")
        return database.seconds(f"CALL advance('team-25/', {calls}, {next(laps)})") / calls

    database.run(f"SET ROLE {roles['granted']}")
    expect(
        database.state_of("SELECT ckpt.cursor_advance('team-24/1', 0, 1, 7)"), "42501", "another team's key"
    )
    times = bench.interleave(
        8, {name: partial(advance_as, role) for name, role in roles.items()}, ours=list(roles)
    )
    expect(database.value("SELECT min(checkpoint_id) FROM ckpt.cursors"), next(laps), "the cursors")
    yield compare(
        "cursor_advance by a granted role",
        "a superuser",
        Kind.TIME,
        times["granted"],
        times["superuser"],
        1.05,
    )


BENCHMARKS: dict[str, Benchmark] = {
    f"{name}-{clients}-{'flush' if flush else 'noflush'}": partial(benchmark, clients, flush)
    for name, benchmark in (("cursor", cursors), ("bookmark", bookmarks))
    for flush in (False, True)
    for clients in (1, 8)
}
BENCHMARKS["access"] = access
