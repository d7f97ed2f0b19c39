"""The three kinds of position that a load can keep."""

from abc import ABC, abstractmethod
from collections.abc import Sized
from copy import deepcopy
from typing import Any

from ._canonical import canonical_json
from ._lease import BaseLease, plain_watermark
from ._links import Guarded, Link


class Position(ABC):
    """value is where the key stands, as far as the load knows."""

    value: Any = None

    def __init__(self, lease: BaseLease) -> None:
        self._lease = lease

    @abstractmethod
    async def read(self, link: Link) -> Any:
        """Takes the stored position, and returns it for the user's read."""

    @abstractmethod
    def advance(self, link: Link, following: Any) -> Guarded:
        ...

    def reached(self, following: Any, result: Any) -> None:
        """The transaction of advance, which gave that result, has committed."""
        self.value = following

    def is_at(self, position: object) -> bool:
        """Whether the position that was read is this one, which read has yielded."""
        return bool(self.value == position)

    def is_news(self, following: Any, batch: object) -> bool:
        return True

    def place(self) -> str:
        """For the origins of the next batch's records. It is one line, and no other batch has it."""
        return "the start" if self.value is None else canonical_json(self.value)


class Cursor(Position):
    async def read(self, link: Link) -> Any:
        self.value = await self._lease._cursor(link)
        return self.value

    def advance(self, link: Link, following: Any) -> Guarded:
        return self._lease._advance(link, self.value, following)

    def place(self) -> str:
        return str(self.value)


class Watermark(Position):
    """Keeps copies, since read may change a list in place."""

    async def read(self, link: Link) -> Any:
        self.value = await self._lease._watermark(link)
        return deepcopy(self.value)

    def advance(self, link: Link, following: Any) -> Guarded:
        return self._lease._advance_watermark(link, self.value, following)

    def reached(self, following: Any, result: Any) -> None:
        self.value = plain_watermark(following)

    def is_at(self, position: object) -> bool:
        return super().is_at(plain_watermark(position))


class Bookmark(Position):
    def __init__(self, lease: BaseLease, owner: str, version: int) -> None:
        super().__init__(lease)
        self._owner, self._version, self._revision = owner, version, 0

    async def read(self, link: Link) -> Any:
        self.value, self._revision = await self._lease._bookmark(link, self._owner, self._version)
        return deepcopy(self.value)

    def advance(self, link: Link, following: Any) -> Guarded:
        return self._lease._advance_bookmark(link, self._owner, self._version, self._revision, following)

    def reached(self, following: Any, result: Any) -> None:
        self.value, self._revision = deepcopy(following), result

    def place(self) -> str:
        return f"revision {self._revision}"

    def is_news(self, following: Any, batch: object) -> bool:
        """Bookmarks have no order, so the server cannot see these two ways to load a page again."""
        if following == self.value and isinstance(batch, Sized) and not len(batch):
            return False
        if following is None:
            raise ValueError(
                "read yielded the position None, from which the next run would load everything again: "
                'for the last page yield something else, such as {"next": None}'
            )
        if following == self.value:
            raise ValueError(
                f"read yielded a batch with the position that it was already at, {following!r}, "
                "so the next run would load that batch again"
            )
        return True
