"""A loopback port in front of the test server's socket, whose network a test can cut or silence."""

import contextlib
import os
import socket
import threading


class Relay:
    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.clients = []
        self.silenced = set()
        self.up = True
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            if not self.up:
                client.close()
                continue
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.clients.append(client)
            threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def connect(self):
        server = socket.socket(socket.AF_UNIX)
        server.connect(f"{os.environ['PGHOST']}/.s.PGSQL.{os.environ['PGPORT']}")
        return server

    def serve(self, client):
        with client, contextlib.suppress(OSError), self.connect() as server:
            replies = threading.Thread(target=self.forward_replies, args=(server, client), daemon=True)
            replies.start()
            self.forward_requests(client, server)
            shut(server)
            replies.join()

    def forward_requests(self, client, server):
        with contextlib.suppress(OSError):
            while data := client.recv(65536):
                if client not in self.silenced:
                    server.sendall(data)

    def forward_replies(self, server, client):
        with contextlib.suppress(OSError):
            while data := server.recv(65536):
                if client not in self.silenced:
                    client.sendall(data)
        if client not in self.silenced:
            shut(client)

    def cut(self):
        """Breaks every connection. A backend that is busy only notices when it replies."""
        clients, self.clients = self.clients, []
        for client in clients:
            shut(client)

    def silence(self):
        """The open connections stay up, but pass nothing more."""
        self.silenced.update(self.clients)


def shut(line):
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
