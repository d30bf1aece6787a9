"""The process that drives Spark for Dipper. It lives as long as its standard input, on which it is handed channels."""

import contextlib
import os
import signal
import socket
import threading
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from dipper.spark.channel import Channel, Refusal
from dipper.spark.launch import Launch

if TYPE_CHECKING:
    from dipper.spark.application import Application

SECONDS_TO_STOP = 5


class Driver:
    def __init__(self, lifeline: Channel) -> None:
        self.lifeline = lifeline
        self.launch = Launch(**lifeline.receive_json())
        # py4j opens a connection for each thread, so they are used again.
        self.threads = ThreadPoolExecutor(max_workers=10_000)
        self.application: Future[Application] = self.threads.submit(self.start)
        self.threads.submit(self.watch)

    def start(self) -> "Application":
        context = self.launch.start()
        # This module needs PySpark, which the launch has just found.
        from dipper.spark.application import Application

        return Application(context, self.launch, self.threads)

    def serve(self) -> None:
        while descriptors := socket.recv_fds(self.lifeline.socket, 1, 1)[1]:
            os.set_inheritable(descriptors[0], False)
            self.threads.submit(self.answer, Channel(descriptors[0]))

    def watch(self) -> None:
        """An application that ends while it is idle must not fail the next statement."""
        while not self.application.result().has_ended():
            time.sleep(0.5)
        self.lifeline.send("ended")

    def answer(self, channel: Channel) -> None:
        with channel.socket, contextlib.suppress(ConnectionError):
            request = channel.receive_json()
            try:
                application = self.started()
                from dipper.spark.run import answer

                answer(application, request, channel)
            except Exception as failure:
                if self.has_failed():
                    self.lifeline.send("ended")
                if not isinstance(failure, Refusal | ConnectionError):
                    traceback.print_exc()
                message, hint = failure.args if isinstance(failure, Refusal) else self.launch.explain(failure)
                channel.send("error", message=message, hint=hint)

    def started(self) -> "Application":
        try:
            return self.application.result(self.launch.patience)
        except TimeoutError:
            raise self.launch.no_answer() from None

    def has_failed(self) -> bool:
        return (
            not self.application.done() or bool(self.application.exception()) or self.application.result().has_ended()
        )

    def stop(self) -> None:
        """Spark's JVM is in this process's group."""
        if self.application.done() and not self.application.exception():
            stopping = threading.Thread(target=self.application.result().context.stop)
            stopping.start()
            stopping.join(SECONDS_TO_STOP)
        self.launch.folder.cleanup()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        threading.Timer(SECONDS_TO_STOP, os.killpg, (0, signal.SIGKILL)).start()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        os._exit(0)


def main() -> None:
    lifeline = Channel(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    driver = Driver(lifeline)
    try:
        driver.serve()
    finally:
        driver.stop()


if __name__ == "__main__":
    main()
