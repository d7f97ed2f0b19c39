"""Groups of consumers, through kills, freezes and a crash of the database."""

import itertools
import os
import random
import signal
import time
import unittest
from collections import Counter

from ckpt_test import connect, wait_until
from kafka_case import CLIENT, KafkaCase, only_in
from servers import crash_and_restart

ROUNDS = int(os.environ.get("ROUNDS") or 1)


long_for_java = unittest.skipIf(CLIENT == "java" and not os.environ.get("ROUNDS"), "needs ROUNDS")


class GroupScenario:
    clients = [CLIENT]

    def setUp(self):
        super().setUp()
        self.turns = itertools.cycle(self.clients)
        self.create_topic(48)
        self.producer = self.broker.producer()
        self.consumers = [self.start(client=next(self.turns)) for _ in range(3)]

    def feed_until(self, condition, what):
        def fed():
            for consumer in self.consumers:
                self.assertIsNone(consumer.poll(), consumer.log())
            self.produce(2, producer=self.producer)
            time.sleep(0.05)
            return condition()

        wait_until(fed, what)

    def settle(self, members):
        """Waits until exactly these share the partitions, and every partition has moved since."""
        pids = {member.pid for member in members}
        self.feed_until(lambda: len(holders := self.holders()) == 48 and set(holders) == pids, "a rebalance")
        ends = self.broker.ends(self.topic, 48)
        self.feed_until(
            lambda: all((at or 0) > end for at, end in zip(self.status("checkpoint_id"), ends, strict=True)),
            "every partition to move",
        )

    def replace(self, consumer, place=None):
        consumer.kill()
        self.consumers.remove(consumer)
        self.consumers.append(successor := self.start(client=next(self.turns)))
        if place:
            self.order_freeze(successor, place)
        return successor

    def outlast(self, zombie):
        self.feed_until(lambda: self.is_frozen(zombie), "the freeze")
        self.settle([consumer for consumer in self.consumers if consumer is not zombie])
        zombie.send_signal(signal.SIGCONT)
        self.settle(self.consumers)

    def test_every_record_once(self):
        chance = random.Random(self.protocol)
        self.settle(self.consumers)
        for _ in range(ROUNDS):
            self.outlast(self.replace(chance.choice(self.consumers), "callback"))
            # This one wakes up believing that it has partitions, and takes a lease from the rightful owner.
            self.outlast(self.replace(chance.choice(self.consumers), "takeover"))

            zombie = chance.choice(self.consumers)
            self.order_freeze(zombie, "transaction")
            self.outlast(zombie)

            self.produce(50, producer=self.producer)
            crash_and_restart()
            self.db = self.enterContext(connect())
            self.settle(self.consumers)

        self.assert_loads(self.consumers[0])
        for consumer in self.consumers:
            self.stop(consumer)
        self.assert_loaded()
        print(f"{len(self.expected):,} records ... ", end="", flush=True)


@long_for_java
class Eager(GroupScenario, KafkaCase):
    protocol = "eager"


class Cooperative(GroupScenario, KafkaCase):
    protocol = "cooperative"


@long_for_java
class Kip848(GroupScenario, KafkaCase):
    protocol = "kip848"


@only_in("java", "needs both clients")
class BothLanguages(GroupScenario, KafkaCase):
    protocol, clients = "kip848", ["java", "python"]


@only_in("java", "Kafka's Java consumer takes these partitions away without a callback")
class Expelled(KafkaCase):
    protocol = "kip848"

    def start(self):
        return super().start(max_poll_interval_ms=4000)

    def test_while_more_partitions_were_on_their_way(self):
        self.create_topic(4)
        slow, leaving = self.start(), self.start()
        slow.until(lambda: Counter(self.holders()) == {slow.pid: 2, leaving.pid: 2}, "a rebalance")
        with connect() as keeper, keeper.transaction():
            keeper.execute("LOCK TABLE records")
            self.produce(1, partitions=[self.holders().index(slow.pid)])
            self.until_blocked_by(keeper.info.backend_pid, slow)
            leaving.terminate()
            successor = self.start()
            successor.until_logged("waits after")
        slow.until(lambda: set(self.holders()) == {slow.pid, successor.pid}, "the slow one to be back")
        self.produce(5)
        self.assert_loads(slow)
        self.stop(slow)
