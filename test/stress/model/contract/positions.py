"""What a key's position is, for the repairs that must not miss it."""

from .bookmarks import WATERMARK_OWNER, bookmarks_differ
from .items import Items
from .outcomes import refuse_if

KAFKA_OWNER = "ckpt.kafka"


class Positions(Items):
    def live_items(self, k):
        return {name: item for name, item in k.items.items() if not self.has_expired(item)}

    def position_kind(self, k):
        if k.cursor:
            return "cursor"
        if self.live_items(k):
            return "items"
        if not k.bookmark or k.bookmark.owner == KAFKA_OWNER:
            return None
        return "watermark" if k.bookmark.owner == WATERMARK_OWNER else "bookmark"

    def judge_new_source(self, name):
        """At commit. A cursor that has only advanced still rests on the old position."""
        old, k = self.at_begin.keys[name], self.keys[name]
        if k.cursor_repaired:
            return "new source with a repaired cursor"
        refuse_if(k.cursor, "KP010", "old cursor", keys=[name])
        has_old_items = any(item is old.items.get(each) for each, item in self.live_items(k).items())
        refuse_if(has_old_items, "KP010", "old items", keys=[name])
        if k.bookmark and k.bookmark.owner != KAFKA_OWNER:
            refuse_if(not bookmarks_differ(old.bookmark, k.bookmark), "KP010", "old bookmark", keys=[name])
        return "new source with a new position"
