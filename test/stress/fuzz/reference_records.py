"""Decoders of cuts, chain records and bookmarks, written from docs/producers/formats.md.

A refusal is its SQLSTATE.
"""

import io
import json
import struct
import uuid

from reference_documents import IS_VALID, u64

MALFORMED, INCOMPATIBLE = "22P03", "KP005"


def require(condition):
    if not condition:
        raise ValueError


class Reader(io.BytesIO):
    def take(self, layout):
        return struct.unpack(f">{layout}", self.read(struct.calcsize(f">{layout}")))

    def items(self):
        (count,) = self.take("i")
        require(count >= 0)
        return range(count)

    def string(self):
        (length,) = self.take("h")
        (data,) = self.take(f"{length}s")
        require(0 not in data)
        return data.decode()


def decode_cut(key_bytes, value_bytes):
    key, value = Reader(key_bytes), Reader(value_bytes)
    try:
        (version, kind), group, (epoch,) = key.take("hh"), key.string(), key.take("q")
        require(version == 0 and not key.read())
        if kind != 2:
            return None
        version, triggered_at, completed_at, status = value.take("hqqb")
        offsets = {}
        for _ in value.items():
            partitions = offsets.setdefault(value.string(), {})
            for _ in value.items():
                partition, offset = value.take("iq")
                partitions[str(partition)] = offset
        missing = {(value.string(), *value.take("i")) for _ in value.items()}
        require(version == 0 and status in (0, 1) and not value.read())
    except (ValueError, struct.error):
        return MALFORMED
    return dict(
        group=group,
        epoch=epoch,
        triggered_at=triggered_at,
        completed_at=completed_at,
        status=("complete", "partial")[status],
        offsets=offsets,
        missing=[dict(topic=topic, partition=partition) for topic, partition in sorted(missing)],
    )


class Pairs(tuple):
    """An object's fields with their repeats."""


def decode_chain_record(data):
    try:
        pairs = json.loads(
            data.decode(),
            object_pairs_hook=Pairs,
            parse_int=lambda text: -0.0 if text == "-0" else int(text),
            parse_constant=lambda text: require(False),
        )
        require(isinstance(pairs, Pairs) and [name for name, _ in pairs].count("version") <= 1)
        fields = dict(pairs)
        if not u64(fields.get("version")) or fields["version"] != 0:
            return INCOMPATIBLE
        require(len(fields) == len(pairs) and IS_VALID["chain_record"](fields))
        require(0 not in (fields.get("manifest_version_id") or "").encode())
    except (ValueError, RecursionError):
        return MALFORMED
    return dict(
        version=0,
        epoch_id=str(uuid.UUID(fields["epoch_id"])),
        seq=fields["seq"],
        prev_head=fields["prev_head"].lower(),
        head=fields.get("head") and fields["head"].lower(),
        manifest_version_id=fields.get("manifest_version_id"),
    )


def parse_bookmark(stored):
    if not (isinstance(stored, dict) and u64(stored.get("faucet_state")) and "data" in stored):
        return dict(format=0, owner=None, schema_version=0, data=stored)
    return dict(
        format=min(stored["faucet_state"], 2**32 - 1),
        owner=stored["owner"] if isinstance(stored.get("owner"), str) else None,
        schema_version=min(stored["schema"], 2**32 - 1) if u64(stored.get("schema")) else 0,
        data=stored["data"],
    )


def unwrap(data):
    if isinstance(data, dict) and u64(data.get("__faucet_eo")) and data["__faucet_eo"] == 1:
        return dict(bookmark=data.get("bookmark"), seq=data["seq"] if u64(data.get("seq")) else 0)
    return dict(bookmark=data, seq=0)
