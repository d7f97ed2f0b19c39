"""A worker for all the pipelines. It keeps a token, a source and a position until a write is refused."""

import time

from client import Refused
from pipelines import BRIEF_ITEMS, PIPELINES, RECURRING_ITEMS, in_focus
from requester import Requester, call
from worker import FENCED_STATES

BRIEF_SECONDS = 0.05
LINES_PER_ITEM = 10


class PipelineWorker(Requester):
    def __init__(self, address, history, random, rest):
        super().__init__(address, history, random)
        self.rest = rest
        self.tokens, self.sources = {}, {}
        self.pipeline = self.situation = None

    def work(self):
        time.sleep(self.random.uniform(0, 2 * self.rest))
        pipeline = in_focus(self.history) if self.chance(0.8) else self.random.choice(PIPELINES)
        if pipeline != self.pipeline:
            self.situation, self.pipeline = self.look_at(pipeline.keys), pipeline
        try:
            if pipeline.tokens != "none" and (pipeline.keys[0] not in self.tokens or self.chance(0.02)):
                self.get_tokens()
            else:
                getattr(self, f"load_{pipeline.kind}")(self.random.choice(pipeline.keys))
        except Refused as refusal:
            self.pipeline = None
            for key in pipeline.keys:
                if refusal.state in FENCED_STATES:
                    self.tokens.pop(key, None)
                elif refusal.state == "KP007":
                    self.sources.pop(key, None)
            raise

    def get_tokens(self):
        """Most often it joins the owner, so that several write with the same token."""
        keys, tokens = self.pipeline.keys, self.pipeline.tokens
        fences = {key: seen["fence"] for key, seen in self.look_at(keys).items()}
        self.tokens |= fences if all(fences.values()) and self.chance(0.75) else self.take_over(keys, tokens)
        self.pipeline = None

    def source_check(self, key):
        source = self.sources.setdefault(
            key, self.situation[key]["source"] or f"seen-by-{self.history.process}"
        )
        return call("source_check", key, source=source, token=self.tokens.get(key))

    def next_move(self, key):
        position = self.situation[key]["position"]
        target = position + self.random.randint(1, 3)
        return {"key": key, "token": self.tokens[key], "expected": position, "target": target}

    def advance(self, moves, advance):
        keys = [move["key"] for move in moves]
        if self.chance(0.2):
            self.submit(self.source_check(keys[0]))
        # The manual rules out a deadlock only for a batch that comes first.
        self.submit(advance, *(map(self.source_check, keys) if self.chance(0.2) else ()))
        for move in moves:
            self.situation[move["key"]]["position"] = move["target"]
        if self.chance(0.1):
            self.retry(moves, advance)

    def retry(self, moves, advance):
        try:
            self.submit(advance)
        except Refused as refusal:
            if refusal.state == "KP003":
                self.submit(call("told_done", moves=moves))
            raise

    def load_partitions(self, _):
        keys = self.random.sample(self.pipeline.keys, self.random.randint(2, 3))
        moves = [self.next_move(key) for key in keys]
        # Beside a move that is done, the new ones must be neither made nor called done.
        if self.chance(0.05) and moves[0]["expected"] > 0:
            moves[0] |= {"expected": moves[0]["expected"] - 1, "target": moves[0]["expected"]}
            self.retry(moves, call("cursor_advance_batch", moves=moves))
        else:
            self.advance(moves, call("cursor_advance_batch", moves=moves))

    def load_watermark(self, key):
        move = self.next_move(key)
        self.advance([move], call("watermark_advance", **move))

    def any_item(self):
        """With its ttl. New items keep coming, and all workers go for the newest few."""
        if self.chance(0.2):
            return self.random.choice(RECURRING_ITEMS), None
        if self.chance(0.3):
            return self.random.choice(BRIEF_ITEMS), BRIEF_SECONDS
        number = self.history.length() // LINES_PER_ITEM + self.random.randrange(3)
        return f"file-{number}", 3600 if number % 4 == 0 else None

    def load_items(self, key):
        # In one order, as with any rows that several transactions lock.
        items = sorted(dict(self.any_item() for _ in range(self.random.randint(1, 3))).items())
        self.submit(
            *(call("item_claim", key, item=i, ttl=ttl, token=self.tokens.get(key)) for i, ttl in items)
        )

    def load_manifests(self, key):
        newest = self.situation[key]["manifests"]
        if newest and self.chance(0.5):
            # With so few times, reports come late and tie.
            outcome = {"ok": self.chance(0.7), "tested_at": self.random.randrange(3)}
            self.submit(call("manifest_report", key, id=self.random.choice(newest), **outcome))
            return
        name = f"backup-{self.history.process}-{self.history.length()}"
        parent = self.random.choice(newest) if newest and self.chance(0.6) else None
        put = call("manifest_put", key, id=name, parent=parent, token=self.tokens.get(key))
        self.submit(put)
        newest[:] = [name, *newest[:3]]
        if self.chance(0.1):
            self.submit(put)
