"""Calls on guarded tables, and writes to them."""

from contract.guards import key_in
from contract.outcomes import covers

from .chooser import PREFIXES, Chooser

TABLES = ["plain", "parted"]
WRITES = {
    "insert": "INSERT INTO {} VALUES (1)",
    "insert below": "INSERT INTO {}_below VALUES (1)",
    "insert nothing": "INSERT INTO {} SELECT 1 WHERE false",
    "update": "UPDATE {} SET n = n + 1",
    "delete": "DELETE FROM {}",
    "truncate": "TRUNCATE {}",
}
# The manual does not say how a guard judges the transaction that changes it.
ONLY_BY_THEMSELVES = ("table_guard", "table_unguard")


class GuardCalls(Chooser):
    def table_guard(self):
        prefix = self.one_of("", self.key(), self.one_of(*PREFIXES))
        require = self.one_of("progress", "progress", "progress", "fence")
        return self.spoiled(dict(self.table_waive(), prefix=prefix, require=require), require=["", "Fence"])

    def table_waive(self):
        return dict(target=self.one_of(*TABLES))

    table_unguard = table_waive

    def table_write(self):
        return dict(self.table_waive(), statement=self.one_of("insert", "insert", "insert", *WRITES))

    def write_for(self, catalog, arguments):
        """To a table that the call has to do with, if there is one."""
        key = key_in(arguments) or ""
        guarded = [table for table, guard in catalog.guards.items() if any(covers(p, key) for p in guard)]
        return dict(self.table_write(), target=arguments.get("target") or self.one_of(*(guarded or TABLES)))
