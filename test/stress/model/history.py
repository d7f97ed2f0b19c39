"""One random history, played on the model and on the server at once."""

import random
from collections import deque
from datetime import datetime, timezone

import database
from calls import TOPICS, Calls
from calls.chooser import KEYS, PREFIXES
from calls.guards import ONLY_BY_THEMSELVES, TABLES, WRITES
from contract import Catalog
from contract.guards import key_in
from contract.outcomes import LEASE_TOKENS, NEW_EXPIRY, NEW_TOKEN, U64_MAX, Refusal
from properties import Watch, check_no_event_has, restore_points
from server import ServerError, require
from views import compare_views

PROCEDURES = """fence_reset leases_revoke cursor_rewind cursor_skip source_reset item_forget bookmark_put
    bookmark_delete bookmark_rewind set_retire key_pause key_resume key_drop grant_access revoke_access
    migration_register manifest_hold manifest_release prefix_pause prefix_resume table_guard table_unguard
    table_waive""".split()
RETURN_ROWS = set(
    "cursor_get batch_commit batch_abort manifest_latest manifest_lineage manifest_expire".split()
) | {"manifest_at", "manifest_plan"}
COLUMNS = {"chain_append": "seq", "manifest_plan": "manifest_id, keep, array_to_string(reasons, ' ')"}
ISOLATION_LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]


def check_wording(name, arguments, refusal, error):
    require(refusal.detail in error.detail, f"the detail of {name}'s error", refusal.detail, error)
    require(refusal.hint in error.hint, f"the hint of {name}'s error", refusal.hint, error)
    if error.state.startswith("KP") and error.state != "KP006":
        keys = refusal.keys or [key_in(arguments)]
        require(error.key in keys, f"the key that {name}'s {error.state} names", keys, error.key)


class History:
    def __init__(self, seed, connections, reached):
        self.random = random.Random(seed)
        self.calls = Calls(self.random, list(TOPICS)[seed % len(TOPICS)])
        self.connections, self.connection = connections, connections[0]
        self.reached = reached
        self.model = Catalog(KEYS + PREFIXES)
        self.undo = []  # the model at BEGIN, then at each savepoint
        self.issued = set()  # no rollback takes a token back
        self.recent = deque(maxlen=25)

    def play(self, operations):
        database.start_anew(self.connection)
        for target, prefix in zip(TABLES, ("", self.calls.key())):
            self.call("table_guard", dict(target=target, prefix=prefix, require="progress"))
        for _ in range(operations):
            self.steer_transaction()
            name, arguments = self.calls.next(self.model, bool(self.undo))
            if self.undo or name in ONLY_BY_THEMSELVES:
                self.call(name, arguments)
            elif name == "source_reset" and self.calls.chance(0.5):
                self.call_with((name, arguments), self.calls.repair_of(self.model, arguments["key"]))
            elif self.calls.deserves_a_write(self.model, name, arguments):
                self.call_with(
                    (name, arguments), ("table_write", self.calls.write_for(self.model, arguments))
                )
            else:
                self.call(name, arguments)
            if self.calls.chance(0.03):
                self.compare_views()
        if self.undo:
            self.end_transaction("COMMIT")
        self.compare_views()

    def execute(self, statement):
        self.recent.append(statement)
        self.connection.query(statement)

    def call_with(self, *calls):
        """In a transaction of their own and in any order. A savepoint may undo one of them."""
        self.execute("BEGIN")
        self.undo.append(self.model.snapshot())
        for name, arguments in self.random.sample(calls, len(calls)):
            has_savepoint = self.calls.chance(0.2)
            if has_savepoint:
                self.set_savepoint()
            self.call(name, arguments)
            if not self.undo:
                return
            if has_savepoint:
                self.calls.one_of(self.release_savepoint, self.roll_back_to_savepoint)()
        self.end_transaction(self.calls.one_of("COMMIT", "COMMIT", "COMMIT", "COMMIT PREPARED"))

    def steer_transaction(self):
        chance, one_of = self.calls.chance, self.calls.one_of
        if not self.undo:
            self.connection = one_of(*self.connections)
            if chance(0.015):
                self.recent.append("a day passes")
                database.pass_a_day(self.connection)
                self.model.pass_a_day()
            if chance(0.06):
                self.execute(f"BEGIN ISOLATION LEVEL {one_of(*ISOLATION_LEVELS)}")
                self.undo.append(self.model.snapshot())
        elif chance(0.12):
            self.end_transaction(
                one_of("COMMIT", "COMMIT", "ROLLBACK", "COMMIT PREPARED", "ROLLBACK PREPARED")
            )
        elif chance(0.06):
            self.model.identity_version = one_of(0, 4, 5)
            self.execute(f"SET LOCAL ckpt.identity_version = {self.model.identity_version}")
        elif chance(0.2):
            self.model.reason = one_of("", "ticket 7", "Störung")
            self.execute(f"SET LOCAL ckpt.reason = '{self.model.reason}'")
        elif len(self.undo) > 1 and chance(0.2):
            one_of(self.release_savepoint, self.roll_back_to_savepoint)()
        if self.undo and chance(0.5):
            self.set_savepoint()

    def set_savepoint(self):
        self.execute("SAVEPOINT s")
        self.undo.append(self.model.snapshot())

    def release_savepoint(self):
        self.execute("RELEASE s")
        self.undo.pop()
        self.reached["transaction", "RELEASE"] += 1

    def roll_back_to_savepoint(self):
        self.execute("ROLLBACK TO s")
        self.model = self.undo[-1].snapshot()
        self.reached["transaction", "ROLLBACK TO"] += 1

    def end_transaction(self, how):
        error = None
        try:
            self.execute("PREPARE TRANSACTION 'model'" if how.endswith("PREPARED") else how)
        except ServerError as raised:
            error = raised
        is_refused = how != "ROLLBACK" and self.commit_is_refused(error)
        require(is_refused or not error, how, "no error", error)
        if how.endswith("PREPARED") and not is_refused:
            self.connection = self.calls.one_of(*self.connections)
            self.execute(f"{how} 'model'")
        if is_refused or how.startswith("ROLLBACK"):
            self.model = self.undo[0]
        self.undo.clear()
        self.reached["transaction", f"{how} refused" if is_refused else how] += 1

    def commit_is_refused(self, error):
        """Commits in the model. If that refuses, the server must have."""
        try:
            self.reached.update(("commit", rule) for rule in self.model.commit())
            return False
        except Refusal as refusal:
            self.check_refusal("commit", {}, refusal, error, error or "committed")
            return True

    def check_refusal(self, name, arguments, refusal, error, found):
        require(error and error.state == refusal.state, name, refusal.rule, found)
        check_wording(name, arguments, refusal, error)
        self.reached[name, refusal.rule] += 1

    def ask_server(self, name, arguments):
        if name == "table_write":
            self.connection.query(WRITES[arguments["statement"]].format(arguments["target"]))
            return None
        named = ", ".join(f"{argument} => ${n}" for n, argument in enumerate(arguments, start=1))
        verb = "CALL" if name in PROCEDURES else f"SELECT {COLUMNS.get(name, '*')} FROM"
        statement = f"{verb} ckpt.{name}({named})"
        rows = self.connection.query(statement, arguments.values())
        if name in PROCEDURES:
            return None
        if name in RETURN_ROWS:
            return rows
        if name == "files_expire":
            return sorted(file for (file,) in rows)
        ((result,),) = rows
        if name == "prune" and result > 0:
            require(result <= arguments["max_rows"], "prune's count", arguments["max_rows"], result)
            return result + self.ask_server(name, arguments)
        return result

    def call(self, name, arguments):
        self.recent.append((name, arguments))
        self.model.role = self.connection.role
        self.connection.warnings.clear()
        before, watch = self.model.snapshot(), Watch(self.connection, name, arguments)
        started = datetime.now(timezone.utc)
        error = result = None
        try:
            result = self.ask_server(name, arguments)
        except ServerError as raised:
            error = raised
        else:
            watch.check_nothing_is_lost()
        found = f"{error.state} {error}" if error else result

        try:
            rule, expected, warns = outcome = self.model.perform(name, arguments)
        except Refusal as refusal:
            self.check_refusal(name, arguments, refusal, error, found)
            self.recover(before)
            return
        if not self.undo and self.commit_is_refused(error):
            self.recover(before)
            return

        require(not error, name, rule, found)
        warnings = self.connection.warnings
        require(warns is None or bool(warnings) == warns, f"whether {name} warns", warns, warnings)
        self.reached.update((name, part) for part in outcome.rules)
        if expected is NEW_TOKEN:
            self.accept_token(arguments["key"], result)
        elif expected is NEW_EXPIRY:
            earliest, latest = (time + arguments["ttl"] for time in (started, datetime.now(timezone.utc)))
            require(earliest <= result <= latest, name, f"from {earliest} to {latest}", result)
        else:
            require(result == expected, name, f"{rule}: {expected}", result)
        watch.check_status(rule)

    def recover(self, before):
        if not self.undo:
            self.model = before
        elif len(self.undo) > 1:
            self.roll_back_to_savepoint()
        else:
            self.end_transaction("ROLLBACK")

    def accept_token(self, key, token):
        k = self.model.keys[key]
        floor = max(k.fence, k.next_token_above)
        is_new = token is not None and floor < token <= U64_MAX and token not in self.issued
        require(is_new, "lease_acquire", f"a token above {floor}, never issued before", token)
        is_lifted = floor >= LEASE_TOKENS.stop - 2**48
        require(is_lifted or token in LEASE_TOKENS, "lease_acquire", f"a token in {LEASE_TOKENS}", token)
        k.fence = token
        self.issued.add(token)
        self.calls.tokens[key].append(k.fence)

    def compare_views(self):
        restore_points(self.connection)
        tokens = {token for seen in self.calls.tokens.values() for token in seen}
        check_no_event_has(tokens | {2**63, U64_MAX}, self.connection)
        compare_views(self.model, self.connection)
