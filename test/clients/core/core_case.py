"""What the tests of the Python package share: a guarded table of numbers."""

from ckpt_test import value
from example_case import ExampleCase

INSERT = "INSERT INTO numbers SELECT unnest(%s::bigint[])"


class CoreCase(ExampleCase):
    def setUp(self):
        super().setUp()
        self.db.execute("DROP TABLE IF EXISTS numbers; CREATE TABLE numbers (n bigint)")
        self.db.execute("CALL ckpt.table_guard('numbers', %s)", (self.key,))

    def numbers(self):
        return value(self.db, "SELECT array(SELECT n FROM numbers ORDER BY n)")

    def status(self, column):
        return value(self.db, f"SELECT {column} FROM ckpt.status WHERE key = %s", self.key)


def count_to(end):
    """A read with batches of two numbers."""
    return lambda position: ((n + 2, [n, n + 1]) for n in range(position, end, 2))


def insert(db, numbers):
    return db.execute(INSERT, (numbers,))
