"""A worker that holds a stream by right, and makes the mistakes that a guard or a takeover must deal with."""

from client import Refused
from committer import ISOLATION_LEVELS, PASSING_STATES, Form
from streams import mistyped
from worker import STOPPED_STATES, Worker

MISTAKES = ("forgotten_call", "only_a_check", "undone_call", "mistyped_key", "blind_retry", "ignored_claim")
COPY_CARELESSLY = "CALL copy_carelessly($1, $2, $3, $4, $5, $6, $7, $8)"
LINES_PER_FILE = 500


class CarelessWorker(Worker):
    def copy(self):
        if self.in_doubt or self.position < 2 or not self.chance(0.1):
            super().copy()
            return
        mistake = self.random.choice(MISTAKES)
        try:
            self.transact(self.any_form(0.3) if self.chance(0.5) else None, *self.statement_with(mistake))
        except Refused as refusal:
            is_due = refusal.state in ("KP010", *STOPPED_STATES, *PASSING_STATES)
            self.history.record(f"{refusal.state}:{mistake}" if is_due else f"!{refusal.state}")
        else:
            # A claim may have been won. The checker counts each file's rows.
            self.history.record("file" if mistake == "ignored_claim" else f"?landed_{mistake}")

    def statement_with(self, mistake):
        if mistake == "ignored_claim":
            return "CALL load_file($1)", self.random.randint(0, self.history.length() // LINES_PER_FILE)
        stream, position, version = self.stream, self.position, self.version
        if mistake == "mistyped_key":
            stream, position, version = mistyped(stream), 0, 0
        elif mistake == "blind_retry":
            position -= 1
        batch = stream.batch(self.token, position, version, position + 1) if stream.kind == "batch" else None
        revision = version if stream.kind == "bookmark" else None
        arguments = stream.kind, self.stream.number, stream.key, self.token, position, revision, batch
        return COPY_CARELESSLY, mistake, *arguments

    def choose_form(self):
        if self.stream.leased and self.chance(0.003):
            return Form(self.random.choice(ISOLATION_LEVELS), None, prepared=False, stalls=True)
        return super().choose_form()
