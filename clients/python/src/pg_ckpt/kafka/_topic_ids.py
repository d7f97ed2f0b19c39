"""Topic ids out of confluent-kafka, without the memory that it loses on each."""

import ctypes
import sys
from typing import Any

from confluent_kafka import Uuid


def take_id(description: Any) -> str:
    """As Kafka's own tools print it. librdkafka uses the other alphabet of base64."""
    leaked, control = description.topic_id, Uuid(0, 0)
    description.topic_id = None
    text = str(leaked).replace("+", "-").replace("/", "_")
    # describe_topics never gives up its own reference to the id, and a consumer asks for every batch. Both
    # objects now have one owner here, so a release that has mended this shows no difference.
    if sys.implementation.name == "cpython" and sys.getrefcount(leaked) == sys.getrefcount(control) + 1:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(leaked))
    return text
