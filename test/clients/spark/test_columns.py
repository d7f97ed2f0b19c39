"""Values and names arrive as they were."""

from ckpt_test import value
from pg_ckpt.spark import sink, write_once
from psycopg.errors import GeneratedAlways
from psycopg.sql import SQL, Identifier
from pyspark.errors import StreamingQueryException
from spark_case import DSN, SparkCase, run_query, stream_of

MOMENT = "TIMESTAMP '1900-01-02 03:04:05.678901Z'"

# The column's name, its value in Spark, its type in PostgreSQL, and the text that it must have there.
COLUMNS = [
    ("a.b", "9223372036854775807L", "bigint", "9223372036854775807"),
    ('It\'s `a` "Name" %s', r"'a,\"b\"\r\n\\.\n\\N é😀'", "text", 'a,"b"\r\n\\.\n\\N é😀'),
    ("attempt", "''", "text", ""),
    ("select", "CAST('1234567890123456789.0123456789012345678' AS DECIMAL(38, 19))", "numeric",
     "1234567890123456789.0123456789012345678"),
    ("tiny", "CAST('0.0000000010' AS DECIMAL(20, 10))", "numeric", "0.0000000010"),
    ("double", "0.1D + 0.2D", "float8", "0.30000000000000004"),
    ("nan", "double('NaN')", "float8", "NaN"),
    ("infinity", "float('-Infinity')", "real", "-Infinity"),
    ("flag", "false", "boolean", "false"),
    ("bytes", "X'00ff'", "bytea", "\\x00ff"),
    ("day", "DATE '0001-01-01'", "date", "0001-01-01"),
    ("moment", MOMENT, "timestamptz", "1900-01-02 03:04:05.678901+00"),
    ("utc", MOMENT, "timestamp", "1900-01-02 03:04:05.678901"),
    ("local", "TIMESTAMP_NTZ '2026-01-02 03:04:05.678901'", "timestamp", "2026-01-02 03:04:05.678901"),
    ("void", "NULL", "integer", None),
    ("struct", f"named_struct('n', 1.50, 'none', NULL, 'at', {MOMENT}, 'b.', array(X'01'))", "jsonb",
     '{"n": 1.50, "at": "1900-01-02T03:04:05.678901Z", "b.": ["\\\\x01"], "none": null}'),
    ("map", "map(1, array('x', NULL))", "jsonb", '{"1": ["x", null]}'),
    ("variant", "parse_json('{\"a\": [1]}')", "jsonb", '{"a": [1]}'),
    ("matrix", "array(array(1, NULL), array(3, 4))", "integer[]", "{{1,NULL},{3,4}}"),
    ("blobs", "array(X'00ff')", "bytea[]", '{"\\\\x00ff"}'),
    ("pair", "named_struct('x', 1, 'y', 'a b')", "pair", '(1,"a b")'),
]  # fmt: skip

# A column's type, a value in Spark that it cannot hold, and its text after the cast that the refusal names.
LOSSY = [
    ("numeric(12, 2)", "1.005", "1.01"),
    ("cents", "1.256D", "1.26"),
    ("cents", "'1.005'", "1.01"),
    ("numeric(5)", "1.5", "2"),
    ("real", "0.123456789D", "0.12345679"),
    ("float8", "0.12345678901234567890", "0.12345678901234568"),
    ("real", "16777217", "1.6777216e+07"),
    ("float8", "9007199254740993L", "9.007199254740992e+15"),
    ("date", MOMENT, "1900-01-02"),
    ("timestamptz(3)", MOMENT, "1900-01-02 03:04:05.678+00"),
    ("timestamp(0)", "TIMESTAMP_NTZ '2026-01-02 03:04:05.6'", "2026-01-02 03:04:05"),
    ("numeric(12, 2)[]", "array(array(1.005))", "{{1.01}}"),
    ("price", "named_struct('amount', 1.005, 'unit', 'kg')", "(1.01,kg)"),
    ("price", "named_struct('unit', 'kg', 'Amount', 1)", "(,kg)"),
    ("price[]", "array(named_struct('amount', 1, 'tax', 2), NULL)", '{"(1.00,)",NULL}'),
    ("price", "map('amount', 1, 'tax', 2)", "(1.00,)"),
    ("price", """parse_json('{"amount": 1.005, "unit": "kg", "tax": 2}')""", "(1.01,kg)"),
]


class Columns(SparkCase):
    def load_into(self, table, *expressions, **options):
        stream = stream_of(self.spark, self.folder).selectExpr(*expressions)
        run_query(stream, sink(DSN, self.key, table, **options), self.folder)

    def test_values_nulls_and_names(self):
        definitions = SQL(", ").join(SQL("{} {}").format(Identifier(c[0]), SQL(c[2])) for c in COLUMNS)
        self.db.execute("CREATE TYPE pair AS (x integer, y text); CREATE SCHEMA shop")
        self.db.execute(SQL('CREATE TABLE shop."Odd; table" (id integer, {})').format(definitions))
        self.db.execute('GRANT USAGE ON SCHEMA shop TO loader; GRANT INSERT ON shop."Odd; table" TO loader')

        self.add_batch(2)
        expressions = [f"if(id = 0, {c[1]}, NULL) AS `{c[0].replace('`', '``')}`" for c in COLUMNS]
        self.load_into('shop."Odd; table"', *expressions, "id")

        texts = SQL(", ").join(SQL("{}::text").format(Identifier(c[0])) for c in COLUMNS)
        values, nulls = self.db.execute(SQL('SELECT {} FROM shop."Odd; table" ORDER BY id').format(texts))
        self.assertEqual(values, tuple(c[3] for c in COLUMNS))
        self.assertEqual(set(nulls), {None})

    def test_what_does_not_fit_fails_the_batch(self):
        self.db.execute("CREATE TABLE narrow (note varchar(3)); GRANT INSERT ON narrow TO loader")
        self.add_batch()
        for table, expression, message in (
            ("narrow", "note", "value too long"),
            ("narrow", "note AS Note", r"has no columns \['Note'\]"),
            ("narrow", "INTERVAL 1 DAY AS note", "cannot write note"),
            ("absent", "note", '"absent" does not exist'),
        ):
            with self.subTest(message), self.assertRaisesRegex(StreamingQueryException, message):
                self.load_into(table, expression)
        self.assertIsNone(self.cursor())

    def test_what_a_column_would_round_or_drop_is_refused_with_a_cast_that_passes(self):
        self.db.execute(
            "CREATE DOMAIN cents AS numeric(12, 2); CREATE TYPE price AS (amount cents, unit text)"
        )
        for number, (column, expression, stored) in enumerate(LOSSY):
            table, frame = f"lossy_{number}", self.spark.sql(f"SELECT {expression} AS `a b`")
            self.db.execute(f'CREATE TABLE {table} ("a b" {column}); GRANT INSERT ON {table} TO loader')
            with self.subTest(f"{expression} into {column}"):
                with self.assertRaises(TypeError) as caught:
                    write_once(frame, DSN, self.key, table, table)
                cast = str(caught.exception).partition("select this in Spark: ")[2]
                write_once(frame.selectExpr(cast), DSN, self.key, table, table)
                self.assertEqual(self.db.execute(f'SELECT "a b"::text FROM {table}').fetchall(), [(stored,)])

    def test_a_merge_is_refused_a_rounded_value_too(self):
        self.db.execute("CREATE TABLE totals (amount numeric(12, 2))")
        self.add_batch()
        with self.assertRaisesRegex(StreamingQueryException, r"CAST\(`amount` AS DECIMAL\(12, 2\)\)"):
            self.load_into("totals", "1.005 AS amount", merge="INSERT INTO totals TABLE batch")

    def test_tables_that_copy_would_treat_differently(self):
        self.db.execute(
            """
            CREATE TABLE secured (id bigint);
            ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
            CREATE POLICY positive ON secured WITH CHECK (id >= 0);
            CREATE VIEW window_on AS TABLE secured;
            CREATE TABLE ruled (id bigint);
            CREATE RULE redirect AS ON INSERT TO ruled DO INSTEAD INSERT INTO secured VALUES (NEW.id);
            CREATE TABLE numbered (id bigint GENERATED ALWAYS AS IDENTITY);
            GRANT INSERT ON secured, window_on, ruled, numbered TO loader;
            """
        )
        for table in "secured", "window_on", "ruled":
            write_once(self.spark.range(2), DSN, self.key, table, table)
        self.assertEqual(value(self.db, "SELECT count(*) FROM secured"), 6)
        with self.assertRaises(GeneratedAlways):
            write_once(self.spark.range(2), DSN, self.key, "numbered", "numbered")
