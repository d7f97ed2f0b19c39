"""Items that are claimed once."""

from datetime import timedelta
from typing import NamedTuple

from .outcomes import Outcome, check_id, check_optional_token, check_timeout, digests_differ, refuse_if
from .state import State


class Item(NamedTuple):
    digest: bytes | None
    ttl: timedelta | None
    day: int


class Items(State):
    def has_expired(self, item):
        return item.ttl is not None and self.is_older(item.day, item.ttl)

    def item_claim(self, key, item, digest, ttl, fencing_token, timeout):
        check_id(item)
        refuse_if(len(digest or b"") > 64, "54000", "long digest")
        refuse_if(digest == b"", "22023", "empty digest")
        refuse_if(ttl is not None and ttl <= timedelta(0), "22023", "bad ttl")
        check_optional_token(fencing_token)
        check_timeout(timeout)
        k = self.keys[key]
        how = "with a token" if fencing_token else "sharing the key" if k.exists else "creating the key"
        k.guard(fencing_token)
        known = k.items.get(item)
        if known and not self.has_expired(known):
            refuse_if(digests_differ(digest, known.digest), "KP004", "other digest")
            return Outcome(f"recorded {how}", False)
        k.items = k.items | {item: Item(digest, ttl, self.day)}
        return Outcome(f"{'expired' if known else 'new'} {how}", True)

    def item_forget(self, key, item):
        check_id(item)
        k = self.administered(key)
        refuse_if(item not in k.items, "22023", "not recorded")
        refuse_if(self.has_expired(k.items[item]), "22023", "expired")
        k.items = {name: kept for name, kept in k.items.items() if name != item}
        self.record(key, "item_forget", subject=item)
        return Outcome("forgotten")
