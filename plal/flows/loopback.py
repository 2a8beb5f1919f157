"""The socket that each of our servers listens on."""

import socket


def listen_on_loopback(port: int = 0) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port))
    # asyncio does this only for sockets that it makes. Without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
