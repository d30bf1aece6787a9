"""Passes connections on to a port on loopback, from the account `nobody`. Only root can become that."""

import asyncio
import contextlib
import os
import pwd
import socket
import subprocess
import sys


@contextlib.contextmanager
def as_nobody(*ports):
    """Gives a port to connect to in the place of each."""
    command = [*["sudo", "-n"] * (os.geteuid() != 0), sys.executable, __file__, *map(str, ports)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as relay:
        yield [int(relay.stdout.readline()) for _ in ports]


async def copy(reader, writer):
    with contextlib.suppress(ConnectionError), contextlib.closing(writer):
        while data := await reader.read(1 << 16):
            writer.write(data)


async def relay_to(port):
    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(sock=connected(port))
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    return await asyncio.start_server(serve, sock=socket.create_server(("127.0.0.1", 0)))


def connected(port):
    client = socket.socket()
    client.connect((b"127.0.0.1", port))
    return client


async def main():
    servers = [await relay_to(int(port)) for port in sys.argv[1:]]
    parents_end = asyncio.Event()
    asyncio.get_running_loop().add_reader(0, parents_end.set)
    os.setuid(pwd.getpwnam("nobody").pw_uid)
    for server in servers:
        print(server.sockets[0].getsockname()[1], flush=True)
    await parents_end.wait()
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main())
