"""Values and names arrive as they were."""

from pg_ckpt.spark import sink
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
        self.load_into('shop."Odd; table"', *expressions, "id", staging_schema="public")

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
        self.assertEqual((self.cursor(), self.staging_tables()), (None, 0))
