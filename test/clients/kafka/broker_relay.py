"""A relay in front of the broker's SASL listener, which can pass for an old broker or cut off requests."""

import contextlib
import socket
import struct

from relay import Relay

LIST_OFFSETS, METADATA, API_VERSIONS, SASL_AUTHENTICATE, DESCRIBE_TOPIC_PARTITIONS = 2, 3, 18, 36, 75
UNKNOWN_API = 32000
LAST_METADATA_WITHOUT_IDS = 9


def frames(line):
    with line.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            yield bytearray(size + stream.read(int.from_bytes(size)))


class BrokerRelay(Relay):
    def __init__(self):
        super().__init__()
        self.broker_port = None
        self.has_topic_ids = True
        self.loses = None  # the API whose requests end their connection
        self.lost = 0
        self.asked_for_versions = {}

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.broker_port))

    def forward_requests(self, client, server):
        with contextlib.suppress(OSError):
            for frame in frames(client):
                api, version = struct.unpack_from(">hh", frame, 4)
                if api == self.loses:
                    self.lost += 1
                    return
                if api == API_VERSIONS and version >= 3:
                    self.asked_for_versions[client] = frame[8:12]
                server.sendall(frame)

    def forward_replies(self, server, client):
        with contextlib.suppress(OSError):
            for frame in frames(server):
                if frame[4:8] == self.asked_for_versions.pop(client, None) and not self.has_topic_ids:
                    hide_topic_ids(frame)
                client.sendall(frame)
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)


def hide_topic_ids(reply):
    """After its header, the reply has seven bytes for each API: its key, its first version and its last."""
    for start in range(11, 11 + 7 * (reply[10] - 1), 7):
        [api] = struct.unpack_from(">h", reply, start)
        if api == METADATA:
            struct.pack_into(">h", reply, start + 4, LAST_METADATA_WITHOUT_IDS)
        elif api == DESCRIBE_TOPIC_PARTITIONS:  # where Java's client asks first
            struct.pack_into(">h", reply, start, UNKNOWN_API)
