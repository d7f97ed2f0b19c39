"""Whether a document is valid, by docs/reference/producers.md and json_schema. Each type is a predicate."""

import re

WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
HYPHENATED = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def integer(low, high):
    return lambda value: type(value) is int and low <= value <= high


def string(rule=lambda text: True):
    return lambda value: isinstance(value, str) and bool(rule(value))


def pattern(expression):
    return string(re.compile(expression, re.ASCII).fullmatch)


def array(item):
    return lambda value: isinstance(value, list) and all(map(item, value))


def mapping(key, item):
    return lambda value: isinstance(value, dict) and all(map(key, value)) and all(map(item, value.values()))


def optional(rule):
    return lambda value: value is None or rule(value)


def record(rule=lambda fields: True, is_open=False, **types):
    return lambda value: (
        isinstance(value, dict)
        and (is_open or value.keys() <= types.keys())
        and all(check(value.get(name)) for name, check in types.items())
        and bool(rule(value))
    )


def true(value):
    return value is True


def ascends(items):
    return all(a < b for a, b in zip(items, items[1:]))


def distinct_and_not_empty(items):
    return 0 < len(items) == len(set(items))


def set_rules(doc):
    parts = [doc["controller"], *doc["stores"]]
    bound = all(
        p["artifact"][f] == doc[f] for p in parts for f in ("checkpointSetId", "generation", "barrierId")
    )
    return bound and distinct_and_not_empty([store["memberId"] for store in doc["stores"]])


def commit_rules(doc):
    start, entries = doc["expected_predecessor"], doc["entries"]
    return (
        entries
        and ascends([(e["attempt"]["epoch"], e["participant_id"]) for e in entries])
        and entries[0]["attempt"]["epoch"] > start["checkpoint_id"]
        and entries[-1]["attempt"] == doc["target"]
        and (start["checkpoint_id"] == 0) == (start["fencing_token"] == 0)
    )


def abort_rules(doc):
    entries = doc["entries"]
    return (
        entries
        and ascends([e["participant_id"] for e in entries])
        and all(e["attempt"] == doc["target"] for e in entries)
        and all(e["descriptor"] == "prepared" or e.get("payload") is None for e in entries)
    )


u16, u32, u64, pos = (
    integer(0, 2**16 - 1),
    integer(0, 2**32 - 1),
    integer(0, 2**64 - 1),
    integer(1, 2**64 - 1),
)
i32, i64, v1, offset = (
    integer(-(2**31), 2**31 - 1),
    integer(-(2**63), 2**63 - 1),
    integer(1, 1),
    integer(0, 2**63 - 1),
)
name, sha, head = pattern(r"[\w.:/@-]{1,256}"), pattern("[0-9a-f]{64}"), pattern("[0-9a-fA-F]{64}")
backend, topic = pattern("local|rocks_db"), string(lambda text: len(text.encode()) <= 32767)
uuid = pattern(rf"(urn:uuid:)?(?i:{HYPHENATED})|(?i:\{{{HYPHENATED}\}}|[0-9a-f]{{32}})")
unwrapped_base64 = pattern("(X{4})*(XX==|XXX=)?".replace("X", "[A-Za-z0-9+/]"))
payload = optional(string(lambda text: unwrapped_base64(re.sub("[ \t\r\n]", "", text))))
partition = string(lambda text: re.fullmatch("0|-?[1-9][0-9]{0,9}", text) and i32(int(text)))
request = dict(checkpointId=name, checkpointSetId=name, generation=pos, barrierId=name)
retained = dict(walRetained=true, persistentVolumeRetained=true)

offsets = record(
    lambda o: o["appendedOffset"] >= o["durableOffset"] >= max(o["consumeQueueOffset"], o["indexOffset"]),
    **dict.fromkeys(("appendedOffset", "durableOffset", "consumeQueueOffset", "indexOffset"), offset),
)
storage_identity = record(volumeId=name, walGeneration=pos)
store = dict(memberId=name, offsets=offsets, storageIdentity=storage_identity)
uri = string(lambda text: text.strip(WHITE_SPACE) and not re.search("[\r\n]", text))
artifact = record(**request, schemaVersion=v1, createdAtUnixMillis=pos, lengthBytes=pos, sha256=sha, uri=uri)
controller_manifest = record(
    lambda doc: distinct_and_not_empty(doc["voterIds"]),
    **dict(
        artifact=artifact, snapshotId=name, lastAppliedIndex=pos, lastAppliedTerm=pos, voterIds=array(pos)
    ),
)
store_manifest = record(**store, **retained, artifact=artifact, backend=backend)
store_capabilities = record(
    memberId=string(), backend=backend, storageIdentity=record(volumeId=string(), walGeneration=u64)
)
namespace = record(
    lambda doc: doc["deployment_id"].strip("0-") and doc["sink_id"],
    is_open=True,
    pipeline_identity=record(canonical_version=integer(1, 2**16 - 1), sha256=sha),
    deployment_id=pattern(HYPHENATED),
    sink_id=string(),
)
cursor = record(is_open=True, checkpoint_id=u64, fencing_token=u64)
attempt = record(lambda doc: doc["epoch"] == doc["checkpoint_id"], epoch=pos, checkpoint_id=pos)
batch = dict(namespace=namespace, fencing_token=pos, target=attempt)
entry = dict(attempt=attempt, participant_id=pos, payload=payload)

# Mutation never makes a batch large enough for the rules on sizes.
IS_VALID = dict(
    offsets=offsets,
    storage_identity=storage_identity,
    artifact=artifact,
    controller_request=record(**request),
    controller_manifest=controller_manifest,
    store_request=record(**request, **store),
    store_manifest=store_manifest,
    checkpoint_set=record(
        set_rules,
        **dict.fromkeys(("checkpointSetId", "releaseId", "barrierId"), name),
        **dict.fromkeys(("generation", "policyVersion", "fencingToken", "createdAtUnixMillis"), pos),
        **dict(schemaVersion=v1, controller=controller_manifest, stores=array(store_manifest)),
    ),
    restore_verification=record(
        **dict(checkpointId=name, generation=pos, verifiedAtUnixMillis=pos, **retained),
        **dict.fromkeys(("checksumVerified", "offsetsVerified", "storageIdentityVerified"), true),
    ),
    store_capabilities=store_capabilities,
    capabilities=record(
        **dict(schemaVersion=u16, policyId=string(), policyVersion=u64, operations=array(string())),
        **dict(maxCheckpointBytes=u64, maxStoreMembers=u32, maxConcurrentOperations=u32),
        store=optional(store_capabilities),
    ),
    commit_namespace=namespace,
    commit_cursor=cursor,
    commit_batch=record(commit_rules, **batch, expected_predecessor=cursor, entries=array(record(**entry))),
    abort_batch=record(
        abort_rules,
        **batch,
        entries=array(record(**entry, descriptor=pattern("open|prepared"), artifact_intent=payload)),
    ),
    chain_record=record(
        **dict(version=integer(0, 0), epoch_id=uuid, seq=u64, prev_head=head),
        **dict(head=optional(head), manifest_version_id=optional(string())),
    ),
    cut=record(
        **dict(
            group=topic, epoch=i64, triggered_at=i64, completed_at=i64, status=pattern("complete|partial")
        ),
        offsets=mapping(topic, mapping(partition, i64)),
        missing=array(record(topic=topic, partition=i32)),
    ),
)


def redact(value):
    if isinstance(value, dict):
        return {
            k: "<redacted>" if k in ("fencingToken", "fencing_token") else redact(v) for k, v in value.items()
        }
    return [redact(item) for item in value] if isinstance(value, list) else value
