"""Calls on cursors, sources, watermarks and items."""

from datetime import timedelta

from contract.bookmarks import WATERMARK_OWNER
from contract.json_values import Json
from contract.outcomes import LONG, U64_MAX
from contract.positions import KAFKA_OWNER
from contract.watermarks import is_watermark

from .chooser import AGES, BAD_IDS, KEYS, NAMESPACES, PLAIN_KEYS, Chooser, longest_id
from .watermarks import NO_WATERMARKS, Watermarks

SOURCES = ["topic-1", "topic-1", "topic-1", "Topic-1", "topic-10", longest_id("1"), longest_id("2")]
ITEMS = ["a.csv", "A.csv", "a.csv ", "größe.csv", *("f" * n for n in (31, 32, 33, 64, 65))]
ITEMS += [longest_id("1"), longest_id("2")]
BAD_TOKENS = [0, -1, U64_MAX + 1]
NO_TIME = [timedelta(0), -LONG]


class PositionCalls(Chooser):
    def __init__(self, random):
        super().__init__(random)
        self.watermarks = Watermarks(random)
        self.last_skips = {}

    def cursor_get(self):
        return dict(key=self.key())

    def move(self, key, retrying):
        k = self.keys[key]
        if retrying and (k.last_move or key in self.last_skips):
            return k.last_move or self.last_skips[key]
        if self.chance(0.85):
            return k.position, self.near(key, 0, 3) + 1
        expected = self.one_of(0, self.near(key, 4, 1))
        return expected, max(expected + 1, self.near(key, 2, 3))

    def single_move(self, key):
        expected, checkpoint = self.move(key, self.chance(0.3))
        return dict(key=key, expected=expected, checkpoint_id=checkpoint)

    def spoiled_move(self, move, **bad_values):
        backwards = [move["expected"], max(move["expected"] - 1, 0)]
        return self.spoiled(move, key=list(NAMESPACES), checkpoint_id=backwards, **bad_values)

    def cursor_advance(self):
        key = self.key(PLAIN_KEYS)
        rest = dict(fencing_token=self.token(key), digest=self.digest(), timeout=self.one_of(None, LONG))
        return self.spoiled_move(self.single_move(key) | rest, timeout=NO_TIME)

    def cursor_skip(self):
        move = self.single_move(self.admin_key(PLAIN_KEYS))
        self.last_skips[move["key"]] = move["expected"], move["checkpoint_id"]
        return self.spoiled_move(move)

    def cursor_advance_batch(self):
        keys = self.random.sample(PLAIN_KEYS, self.one_of(0, 1, 1, 2, 2, 2, 2, 3, 3, 4))
        retrying = self.one_of(0, 0, 0, 0.5, 1)
        moves = [self.move(key, self.chance(retrying)) for key in keys]
        starts, targets = [start for start, _ in moves], [target for _, target in moves]
        tokens = [self.token(key) for key in keys]
        arguments = dict(
            keys=keys, expected=starts, checkpoint_ids=targets, fencing_tokens=tokens, timeout=None
        )
        if len(keys) < 2:
            return arguments
        return self.spoiled(
            arguments,
            keys=[keys[:-1] + [other] for other in (keys[0], keys[0], None, *NAMESPACES)],
            expected=[starts[1:], starts + [0]],
            checkpoint_ids=[targets[:-1] + starts[-1:]],
            fencing_tokens=[tokens[:-1] + [bad] for bad in (None, 0)],
            timeout=NO_TIME,
        )

    def cursor_rewind(self):
        key = self.admin_key()
        k = self.keys[key]
        targets = [commit.target for commit in k.commits[-3:]]
        checkpoint = self.one_of(self.near(key, 4, 2), self.near(key, 1, 0), *targets)
        if self.chance(0.15 if k.cursor else 0.6):
            checkpoint = 0
        token = None if self.chance(0.5) else self.token(key)
        return dict(key=key, checkpoint_id=checkpoint, fencing_token=token)

    def commit_outcome(self):
        key = self.key_with("commits") if self.chance(0.4) else self.admin_key()
        if self.chance(0.03):
            return dict(key=key, checkpoint_id=0, timeout=None)
        checkpoint = self.near(key, 0, 0) if self.chance(0.25) else self.near(key, 8, 4)
        k = self.keys[key]
        passed_again = [at for at in range(max(k.position - 30, 1), k.position) if k.has_forgotten(at)]
        if passed_again and self.chance(0.4):
            checkpoint = self.one_of(*passed_again)
        return dict(key=key, checkpoint_id=checkpoint, timeout=self.timeout())

    def source_check(self):
        key = self.key()
        arguments = dict(key=key, source=self.one_of(*SOURCES), fencing_token=self.optional_token(key))
        return self.spoiled(arguments, source=BAD_IDS)

    def source_reset(self):
        key = self.key_with("source") if self.chance(0.6) else self.admin_key()
        source = self.one_of(None, self.keys[key].source, self.one_of(*SOURCES))
        return self.spoiled(dict(key=key, source=source, keep_position=self.chance(0.3)), source=BAD_IDS[1:])

    def repair_of(self, catalog, key):
        """The call that goes with a new source. It need not change enough."""
        k = self.keys[key]
        kind = catalog.position_kind(k)
        if self.chance(0.1):
            return "key_drop", dict(key=key)
        if kind == "items":
            return "item_forget", dict(key=key, item=self.one_of(*k.items))
        if kind in ("watermark", "bookmark"):
            return "bookmark_rewind", dict(
                key=key, revision=self.one_of(*k.revisions).number, fencing_token=None
            )
        return "cursor_rewind", dict(key=key, checkpoint_id=self.one_of(0, 0, k.position), fencing_token=None)

    def watermark_get(self):
        return dict(key=self.key())

    def watermark_advance(self):
        key, marks = self.key(), self.watermarks
        kept = [each.bookmark.data for each in self.keys[key].revisions[-2:] if each.bookmark]
        kept = [data for data in kept if is_watermark(data)]
        if not self.keys[key].bookmark or not kept:
            expected = marks.first() if self.chance(0.15) else None
        elif self.chance(0.75):
            expected = self.one_of(kept[-1], marks.respelled(kept[-1]))
        else:
            others = marks.moved(kept[-1], self.one_of(-1, 1)), marks.misshapen(kept[-1])
            expected = self.one_of(None, kept[0], *others)

        if expected is None:
            mark = marks.first()
        elif kept and expected is kept[0] and len(kept) > 1:
            mark = kept[-1]
        elif self.chance(0.8):
            mark = marks.moved(expected, 1)
        else:
            mark = self.one_of(
                marks.moved(expected, -1), marks.respelled(expected), marks.misshapen(expected)
            )
        arguments = dict(
            key=key,
            expected=None if expected is None else Json(expected),
            watermark=Json(mark),
            fencing_token=self.token(key),
            timeout=self.one_of(None, LONG),
        )
        bad = [Json(value) for value in NO_WATERMARKS]
        if expected is not None:
            return self.spoiled(arguments, expected=bad, watermark=bad)
        return self.spoiled(
            arguments, watermark=[None, None, bad[0]], fencing_token=[None, 0], timeout=NO_TIME
        )

    def expected_revision(self, key):
        k = self.keys[key]
        return self.one_of(-1, -1, -1, 0, *[k.last_revision if k.bookmark else 0] * 3)

    def bookmark_put(self):
        arguments = self.new_bookmark()
        return dict(arguments, expected_revision=self.expected_revision(arguments["key"]))

    def bookmark_compare_and_put(self):
        arguments = self.new_bookmark()
        stored = self.keys[arguments["key"]].bookmark
        return dict(
            arguments, expected=self.one_of(None, Json("other"), *[stored and Json(stored.envelope())] * 3)
        )

    def new_bookmark(self):
        key = self.key()
        owner, version = self.one_of(
            ("cdc", 1), (KAFKA_OWNER, 1), (WATERMARK_OWNER, 2), *[(WATERMARK_OWNER, 1)] * 2
        )
        data = Json(self.one_of(self.watermarks.first(), self.one_of(*NO_WATERMARKS)))
        token = self.optional_token(key)
        return dict(key=key, owner=owner, schema_version=version, data=data, fencing_token=token)

    def bookmark_delete(self):
        key = self.key()
        return dict(
            key=key, fencing_token=self.optional_token(key), expected_revision=self.expected_revision(key)
        )

    def bookmark_rewind(self):
        key = self.admin_key()
        revision = max(1, self.keys[key].last_revision + self.random.randint(-4, 1))
        return dict(key=key, revision=revision, fencing_token=None if self.chance(0.4) else self.token(key))

    def item_claim(self):
        unfenced = [key for key in KEYS if self.keys[key].items and not self.keys[key].fence]
        key = self.one_of(*unfenced) if unfenced and self.chance(0.3) else self.key(KEYS)
        arguments = dict(
            key=key,
            item=self.one_of(*ITEMS),
            digest=self.digest() or None,
            ttl=self.one_of(None, *AGES),
            fencing_token=self.optional_token(key),
            timeout=self.one_of(None, LONG),
        )
        return self.spoiled(
            arguments,
            item=BAD_IDS,
            digest=[b"b" * 65, b""],
            ttl=NO_TIME,
            fencing_token=BAD_TOKENS,
            timeout=NO_TIME,
        )

    def item_forget(self):
        key = self.admin_key()
        item = self.one_of(self.one_of(*ITEMS), *self.keys[key].items)
        return self.spoiled(dict(key=key, item=item), item=BAD_IDS)
