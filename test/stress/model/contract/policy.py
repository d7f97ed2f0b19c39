"""What a retention policy keeps, in the manual's words and with Python's own calendar."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

REASONS = "last within hourly daily weekly monthly yearly best latest held needed unreplaced".split()


def seconds_of(local: datetime) -> int:
    return int(local.replace(microsecond=0).timestamp())


def offset_of(local: datetime) -> float:
    return (local.utcoffset() or timedelta()).total_seconds()


# A later period has the greater label. The hour that a change of clocks repeats is two hours.
PERIODS: dict[str, Callable[[datetime], tuple[float, ...]]] = {
    "hourly": lambda local: (seconds_of(local) - (seconds_of(local) + offset_of(local)) % 3600,),
    "daily": lambda local: (local.year, local.month, local.day),
    "weekly": lambda local: tuple(local.isocalendar())[:2],
    "monthly": lambda local: (local.year, local.month),
    "yearly": lambda local: (local.year,),
}


class Backup(NamedTuple):
    name: str
    taken_at: datetime
    sound: bool
    proven: bool
    parent: str | None = None
    held: bool = False
    tags: Mapping[str, object] = {}


def to_restore(backups: Sequence[Backup]) -> list[Backup]:
    """The newest proven one, or else the newest sound one, or none."""
    return ([each for each in backups if each.proven] + [each for each in backups if each.sound])[:1]


def last(backups: Sequence[Backup], count: int) -> list[Backup]:
    return [each for each in backups if each.sound][:count] + [each for each in backups if each.proven][
        :count
    ]


def start_of(age: str, now: datetime) -> datetime:
    number, unit = age.split()
    return now - timedelta(**{unit: float(number)})


def best(sound: Sequence[Backup], rule: Mapping[str, Any], now: datetime) -> Iterator[Backup]:
    scores = {
        each.name: score for each in sound if type(score := each.tags.get(rule["tag"])) in (int, Decimal)
    }
    scored = [each for each in sound if each.name in scores]
    scored.sort(key=lambda each: Decimal(str(scores[each.name])), reverse="highest" in rule)
    yield from scored[: rule.get("lowest") or rule["highest"]]
    for each in sound:
        if each.name not in scores and ("wait" not in rule or each.taken_at > start_of(rule["wait"], now)):
            yield each


def kept_by_rules(
    backups: Sequence[Backup], policy: Mapping[str, Any], now: datetime
) -> dict[str, list[Backup]]:
    sound, kept = [each for each in backups if each.sound], {}
    if "last" in policy:
        kept["last"] = last(backups, policy["last"])
    if "within" in policy:
        start = start_of(policy["within"], now)
        inside = [each for each in backups if each.taken_at > start]
        kept["within"] = inside + to_restore(backups[len(inside) :])
    for rule in PERIODS.keys() & policy.keys():
        periods: dict[tuple[float, ...], list[Backup]] = {}
        for each in sound:
            local = each.taken_at.astimezone(ZoneInfo(policy.get("timezone", "UTC")))
            periods.setdefault(PERIODS[rule](local), []).append(each)
        kept[rule] = [to_restore(periods[label])[0] for label in sorted(periods)[-policy[rule] :]]
    if "best" in policy:
        kept["best"] = list(best(sound, policy["best"], now))
    return kept


def plan(backups: Sequence[Backup], policy: Mapping[str, Any], now: datetime) -> dict[str, list[str]]:
    """The reasons for each of the unretired manifests, which come newest first."""
    kept = kept_by_rules(backups, policy, now)
    kept["latest"] = last(backups, 1)
    kept["held"] = [each for each in backups if each.held]
    kept["unreplaced"] = [
        each
        for place, each in enumerate(backups)
        if not each.sound and not any(newer.proven for newer in backups[:place])
    ]
    names = {reason: {each.name for each in chosen} for reason, chosen in kept.items()}

    parents, needed = {each.name: each.parent for each in backups}, set()
    for name in set().union(*names.values()):
        while (parent := parents[name]) is not None:
            needed.add(name := parent)
    names["needed"] = needed
    return {name: [reason for reason in REASONS if name in names.get(reason, ())] for name in parents}
