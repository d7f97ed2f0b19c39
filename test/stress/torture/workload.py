"""Runs the client processes, and pauses, kills and replaces them."""

import atexit
import multiprocessing.util  # registers its exit handler, which waits for children, before ours
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import ckpt_test
from administrator import Administrator
from careless import CarelessWorker
from history import History
from on_call import Operator
from pipeline_worker import PipelineWorker
from pipelines import PIPELINES
from streams import STREAMS
from worker import Janitor, Worker, finish_prepared

HERE = Path(__file__).parent
SETS = HERE.parents[1] / "lib/sets.sql"
PIPELINE_WORKERS = 6
TICK_SECONDS = 0.05


def create_schema(address, loader):
    with ckpt_test.connect_when_ready(address) as connection:
        load_sets = ["psql", "-Xq", "--set=ON_ERROR_STOP=on", "--file", SETS, address]
        subprocess.run(load_sets, check=True)
        for part in ("schema", "ingest", "removals", "calls", "journal", "careless"):
            connection.execute((HERE / f"{part}.sql").read_text())
        for stream in STREAMS:
            connection.execute(
                "INSERT INTO streams VALUES (%s, %s, %s)", (stream.number, stream.kind, stream.key)
            )
        for key in (key for pipeline in PIPELINES for key in pipeline.keys):
            connection.execute("CALL add_guarded_partition('loaded', %s, %s)", (key, key))
        connection.execute((HERE / f"loader_{loader}.sql").read_text())


def settle(connection):
    """Once the clients are gone, waits for their backends. Even an idle one may have a commit yet to read."""
    others = """SELECT count(*) FROM pg_stat_activity
                WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
                  AND application_name NOT LIKE 'Patroni%'"""

    def quiet():
        running = ckpt_test.value(connection, others)
        finish_prepared(connection)
        return not running and not ckpt_test.value(connection, "SELECT count(*) FROM pg_prepared_xacts")

    ckpt_test.wait_until(quiet, "the last transactions to end")


class Workload:
    """Clients of the server at an address. The seed fixes their choices; the scheduler still orders them."""

    def __init__(self, address, seed, minutes, rest=0, careless=True):
        self.address, self.rest = address, rest
        self.rivals = (Worker, CarelessWorker if careless else Worker)
        self.random = random.Random(seed)
        self.history = History(Path(os.environ["CKPT_OUT"], "history"))
        self.started = time.monotonic()
        self.deadline = self.started + 60 * minutes
        self.crew = {}
        self.paused_until = {}
        self.administrators = []
        atexit.register(lambda: send(multiprocessing.active_children(), signal.SIGKILL))

    def serve(self, role, seed, parent):
        client = role(self.address, History(self.history.path), random.Random(seed))
        while os.getppid() == parent and time.monotonic() < self.deadline + 10:
            client.step()

    def hire(self, role):
        arguments = (role, self.random.random(), os.getpid())
        process = multiprocessing.get_context("fork").Process(target=self.serve, args=arguments)
        process.start()
        self.crew[process] = role

    def hire_crew(self, pipelines=True):
        roles = [Janitor]
        roles += [partial(rival, stream, rest=self.rest) for stream in STREAMS for rival in self.rivals]
        if pipelines:
            roles += [Operator] + [partial(PipelineWorker, rest=self.rest)] * PIPELINE_WORKERS
        for role in roles:
            self.hire(role)

    @contextmanager
    def administered(self, address, actions):
        """The administrator suffers the server's faults only, and at the end finishes what it has begun."""
        context = multiprocessing.get_context("fork")
        stopping, seed, parent = context.Event(), self.random.random(), os.getpid()

        def serve():
            Administrator(address, History(self.history.path), random.Random(seed), actions, stopping).serve(
                parent
            )

        self.administrators = [context.Process(target=serve)] if actions else []
        for process in self.administrators:
            process.start()
        yield
        stopping.set()
        while self.administrators:
            process = self.administrators.pop()
            self.run_until(lambda: not process.is_alive(), "the administrator to finish")
            if process.exitcode:
                raise RuntimeError(f"the administrator ended with status {process.exitcode}")

    def set_crew_aside(self):
        """Returns the clients, all running. No fault touches them any more."""
        crew, self.crew, self.paused_until = self.crew, {}, {}
        send(crew, signal.SIGCONT)
        return crew

    def recall(self, crew):
        send(crew, signal.SIGCONT)
        self.crew |= crew

    def disturb_a_client(self):
        process = self.random.choice(list(self.crew))
        if self.random.random() < 0.2:
            self.history.record("kill")
            self.paused_until.pop(process, None)
            dismiss([process])
            self.hire(self.crew.pop(process))
        else:
            self.history.record("pause")
            send([process], signal.SIGSTOP)
            self.paused_until[process] = time.monotonic() + self.random.uniform(0, 1)

    def tick(self):
        time.sleep(TICK_SECONDS)
        now = time.monotonic()
        if now > self.deadline:
            raise TimeoutError(f"the run's time is over, at {dict(self.history.tally())}")
        require_alive([*self.crew, *self.administrators])
        for process in [process for process, until in self.paused_until.items() if until < now]:
            send([process], signal.SIGCONT)
            del self.paused_until[process]
        if self.crew and self.random.random() < 0.2:
            self.disturb_a_client()

    def run_until(self, condition, what):
        def step():
            self.tick()
            return condition()

        return ckpt_test.wait_until(step, what)

    def run_for(self, **more):
        """Until each named event has occurred that many more times."""
        goal = {event: self.history.tally()[event] + count for event, count in more.items()}
        self.run_until(lambda: all(self.history.tally()[event] >= goal[event] for event in goal), str(more))

    def say(self, text):
        print(f"{time.monotonic() - self.started:5.0f} s  {text}", flush=True)


def send(processes, signal_number):
    for process in processes:
        os.kill(process.pid, signal_number)


def require_alive(processes):
    for process in processes:
        if not process.is_alive():
            raise RuntimeError(f"client {process.pid} ended by itself, with status {process.exitcode}")


def dismiss(processes):
    require_alive(processes)
    send(processes, signal.SIGKILL)
    for process in processes:
        process.join()
