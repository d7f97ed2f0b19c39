"""The operator. It remembers nothing, so its replacement takes up whatever it has left paused or fenced."""

import time

from pipelines import BRIEF_ITEMS, PIPELINES, RECURRING_ITEMS, SHARED, in_focus
from requester import Requester, call, prefix_call
from streams import STREAMS

ALL_KEYS = [stream.key for stream in STREAMS] + [key for pipeline in PIPELINES for key in pipeline.keys]
STREAM_PREFIXES = ["cursor-", "ldb-c3-", "bookmark-"]
(SHARED_KEY,) = SHARED.keys
LINES_BETWEEN_ACTS = 25
LONGEST_REST = 0.1


class Operator(Requester):
    def work(self):
        self.let_workers_run()
        self.situation = self.look_at(ALL_KEYS)
        halted = [key for key in ALL_KEYS if self.situation[key]["halted"]]
        prefixes = sorted({seen["paused_prefix"] for seen in self.situation.values()} - {None})
        if prefixes and self.chance(0.8):
            self.submit(prefix_call("prefix_resume", self.random.choice(prefixes), ALL_KEYS))
        elif halted and self.chance(0.7):
            self.submit(call("key_resume", self.random.choice(halted)))
        elif self.situation[SHARED_KEY]["fence"] and self.chance(0.6):
            self.submit(call("fence_reset", SHARED_KEY))
        elif self.chance(0.1):
            self.submit(call("key_pause", self.random.choice(STREAMS).key))
        elif self.chance(0.03):
            self.submit(prefix_call("prefix_pause", self.random.choice(STREAM_PREFIXES), ALL_KEYS))
        elif self.chance(0.05):
            self.submit(call("prune", max_rows=self.random.randint(1, 50)))
            self.history.record("operator_pruned")
        else:
            pipeline = in_focus(self.history)
            key = self.random.choice(pipeline.keys)
            # An admin's call on a key that does not exist is refused.
            if self.situation[key]["exists"]:
                self.random.choice(self.acts_on(pipeline))(key)

    def let_workers_run(self):
        goal, limit = self.history.length() + LINES_BETWEEN_ACTS, time.monotonic() + LONGEST_REST
        while self.history.length() < goal and time.monotonic() < limit:
            time.sleep(0.005)

    def acts_on(self, pipeline):
        own = {
            "partitions": [self.skip, self.skip, self.reset_source],
            "watermark": [self.reset_source],
            "items": [self.forget, self.forget],
            "manifests": [self.expire] * 4,
        }[pipeline.kind]
        pauses = [self.pause, self.pause, self.pause_prefix]
        return [*pauses, self.drop_or_resume, *own, *[self.fence] * 3 * (pipeline == SHARED)]

    def pause(self, key):
        self.submit(call("key_pause", key))
        self.let_workers_run()

    def pause_prefix(self, key):
        """It covers all the keys of a pipeline, or of two."""
        kind, tokens, _ = key.split("/")
        prefix = self.random.choice((kind, f"{kind}/", f"{kind}/{tokens}"))
        self.submit(prefix_call("prefix_pause", prefix, ALL_KEYS))
        self.let_workers_run()

    def drop_or_resume(self, key):
        """Resuming a key that runs must do nothing."""
        self.submit(call("key_drop" if self.chance(0.7) else "key_resume", key))

    def skip(self, key):
        position = self.situation[key]["position"]
        self.submit(call("cursor_skip", key, expected=position, target=position + self.random.randint(1, 3)))

    def reset_source(self, key):
        source = self.random.choice((None, self.situation[key]["source"], f"source-{self.history.length()}"))
        self.submit(call("source_reset", key, source=source))

    def forget(self, key):
        item = self.random.choice(RECURRING_ITEMS if self.chance(0.8) else BRIEF_ITEMS)
        self.submit(call("item_forget", key, item=item))

    def expire(self, key):
        older_than = self.random.choice((0, 0, 0.05))
        self.submit(call("manifest_expire", key, older_than=older_than, keep_last=self.random.randint(1, 3)))

    def fence(self, key):
        """Gives the shared key a fence, in one of the three ways."""
        if self.chance(0.2):
            self.submit(call("fence_reset", key, token=self.history.outside_token()))
        else:
            self.take_over([key], "lease" if self.chance(0.8) else "outside")
