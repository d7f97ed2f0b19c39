"""The consumer that the scenarios run: consumer.py CONFIG_AS_JSON TOPIC...

While the file $FAULTS/PID names a place, the process stops itself there, as in a long pause of its machine.
"""

import base64
import json
import logging
import os
import pathlib
import signal
import sys
import time

import pg_ckpt.kafka
import psycopg
from confluent_kafka import KafkaError, KafkaException
from pg_ckpt.kafka._keys import Keys
from pg_ckpt.kafka._member import Member

ORDER = pathlib.Path(os.environ["FAULTS"], str(os.getpid()))


def freeze_at(place):
    if ORDER.exists() and ORDER.read_text() == place:
        ORDER.unlink()
        logging.warning("freezing at %s", place)
        signal.raise_signal(signal.SIGSTOP)


def freezing(place, method):
    def wrapper(*arguments):
        freeze_at(place)
        return method(*arguments)

    return wrapper


def write(db, records):
    values = [record.value().decode() for record in records]
    if "poison" in values:
        raise KafkaException(KafkaError(KafkaError._VALUE_DESERIALIZATION, "a poison record"))
    if "deadlock" in values:
        raise psycopg.errors.DeadlockDetected("always a deadlock")
    db.execute(
        "INSERT INTO records SELECT * FROM unnest(%s::text[], %s::int[], %s::bigint[], %s::text[])",
        (
            [r.topic() for r in records],
            [r.partition() for r in records],
            [r.offset() for r in records],
            values,
        ),
    )
    freeze_at("transaction")


def write_events(db, records):
    texts = [(record.value() or b"").decode() for record in records]
    db.execute(
        "INSERT INTO events SELECT e.* FROM unnest(%b::text[]) AS t, "
        "jsonb_populate_record(NULL::events, t::jsonb) e",
        (texts,),
    )


def token(_):
    """Unsigned, which the broker takes. While the file $FAULTS/no-token exists, there is none."""
    if ORDER.with_name("no-token").exists():
        logging.warning("refusing a token")
        raise OSError("the identity provider is down")
    now = time.time()
    parts = {"alg": "none"}, {"sub": "loader", "iat": now - 1, "exp": now + 3}
    header, claims = (base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") for p in parts)
    return f"{header}.{claims}.", now + 3


def fail_once(*arguments, load=Member.load):
    Member.load = load
    raise psycopg.errors.SerializationFailure


if os.environ.get("FAIL_FIRST_POLL"):
    Member.load = fail_once
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
Member.on_assign = freezing("callback", Member.on_assign)
Keys.take = freezing("takeover", Keys.take)
config = json.loads(sys.argv[1])
batch_size = config.pop("max.poll.records")
source = config.pop("source", None)
if config.get("sasl.mechanism") == "OAUTHBEARER":
    config["oauth_cb"] = token
writer = {
    "records": write,
    "own": write_events,
    "into": pg_ckpt.into("events"),
    "documents": pg_ckpt.into("events", "doc"),
    "updates": pg_ckpt.into("events", on_conflict="update", extra_fields="ignore"),
}[config.pop("writer", "records")]
options = {"batch_size": batch_size, "ttl": 3, "source": source, "max_rejects": config.pop("max.rejects", 0)}
pg_ckpt.kafka.consume("", config, sys.argv[2:], writer, **options)
