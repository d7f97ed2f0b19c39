"""All that the catalog knows of one key, and the fence that guards it."""

from dataclasses import dataclass, field

from .batch_documents import Cursor, Namespace
from .outcomes import LEASE_TOKENS, U64_MAX, refuse_if


def is_batch_key(name):
    return name.startswith("ldb-c3-")


@dataclass
class Key:
    """Copies share the dictionaries, so a change replaces one and never edits it."""

    exists: bool = False
    has_own_pause: bool = False
    is_under_pause: bool = False
    dropped: bool = False

    fence: int = 0
    leased: bool = False
    voided: bool = False
    next_token_above: int = 0
    holder: str | None = None
    live: bool = False

    source: str | None = None
    cursor: Cursor | None = None
    last_move: tuple[int, int] | None = None
    last_digest: bytes | None = None
    skipped: bool = False
    peak: int = 0
    namespace: Namespace | None = None
    commits: tuple = ()
    aborts: dict = field(default_factory=dict)
    forgotten: tuple = ()  # ranges of checkpoints

    last_revision: int = 0
    revisions: tuple = ()
    items: dict = field(default_factory=dict)
    manifests: dict = field(default_factory=dict)  # in the order of storing
    files_keys: frozenset = frozenset()  # that it has used
    sets: dict = field(default_factory=dict)
    members: dict = field(default_factory=dict)
    retired_sets: frozenset = frozenset()
    cuts: dict = field(default_factory=dict)
    chain_length: int = 0

    last_event: int = 0
    events: tuple = ()

    source_end: int | None = None
    last_error: str | None = None
    failing: bool = False

    # What the open transaction has done here.
    progress: frozenset = frozenset()
    idle_calls: frozenset = frozenset()
    passed_fence: bool = False
    cursor_repaired: bool = False

    @property
    def paused(self):
        return self.has_own_pause or self.is_under_pause

    @property
    def position(self):
        return self.cursor.checkpoint if self.cursor else 0

    @property
    def bookmark(self):
        return self.revisions[-1].bookmark if self.revisions else None

    @property
    def is_listed(self):
        return self.exists and not self.dropped

    def has_forgotten(self, checkpoint):
        return any(checkpoint in forgotten for forgotten in self.forgotten)

    def takes_outside_token(self, token):
        return token is None or token not in LEASE_TOKENS or (not self.leased and self.fence in LEASE_TOKENS)

    def check_token(self, token):
        if token is None:
            refuse_if(self.fence, "KP001", "no token")
        elif self.leased:
            refuse_if(self.voided, "KP001", "voided lease")
            refuse_if(token != self.fence, "KP001", "not the lease's token")
        else:
            refuse_if(token < self.fence, "KP001", "below the fence")
            refuse_if(not self.takes_outside_token(token), "KP001", "a lease's token from elsewhere")

    def pass_fence(self, token):
        """The check of an admin's write, which a pause does not stop."""
        self.check_token(token)
        if token is not None:
            self.fence, self.passed_fence = token, True
        self.exists = True

    def check_running(self):
        refuse_if(self.dropped, "KP008", "dropped")
        refuse_if(self.has_own_pause, "KP008", "paused")
        refuse_if(self.is_under_pause, "KP008", "paused prefix")

    def guard(self, token):
        self.pass_fence(token)
        self.check_running()

    def is_held_with(self, token):
        return self.holder is not None and token == self.fence

    def end_lease(self):
        self.holder, self.live = None, False

    def void_token(self):
        """Whether there was one to void."""
        had_token = self.fence > 0 and not self.voided
        if self.leased:
            self.end_lease()
            self.voided = True
        elif self.fence:
            refuse_if(self.fence == U64_MAX, "54000", "top of the range")
            self.fence += 1
        return had_token

    def admit_rewind(self, token):
        """Whether that voided a token."""
        if token is None:
            return self.void_token()
        self.pass_fence(token)
        return False

    def move(self, checkpoint, token):
        self.skipped = self.skipped and checkpoint == self.position
        if checkpoint < self.position:
            self.forgotten += (range(checkpoint + 1, self.position + 1),)
        self.cursor = Cursor(checkpoint, token) if checkpoint else None
        self.peak = max(self.peak, checkpoint)
        self.last_move = None

    def copy(self):
        other = object.__new__(Key)  # several times as fast as copy.copy
        other.__dict__.update(vars(self))
        return other
