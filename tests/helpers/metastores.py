"""Other programs that use a metastore: Hive itself, Spark, and a bare Thrift client."""

import contextlib
import importlib
import json
import os
import subprocess
import sys

from devtools.cache import ROOT
from devtools.clients import python_drivers
from devtools.toolchain import jars
from tests.helpers.peers import spark_session

sys.path.append(str(python_drivers()))
service, objects = (
    importlib.import_module(f"impala._thrift_gen.hive_metastore.{name}") for name in ("ThriftHiveMetastore", "ttypes")
)
sockets, transports, binary = map(
    importlib.import_module,
    ["thrift.transport.TSocket", "thrift.transport.TTransport", "thrift.protocol.TBinaryProtocol"],
)


@contextlib.contextmanager
def thrift_client(port):
    transport = transports.TBufferedTransport(sockets.TSocket("127.0.0.1", port))
    transport.open()
    with contextlib.closing(transport):
        yield service.Client(binary.TBinaryProtocol(transport))


@contextlib.contextmanager
def hive_on(metastore):
    """Gives a function that runs a script in Hive 4.1.0, and returns its last statement's rows."""
    os.mkfifo(questions := metastore.folder / "questions")
    environment = {
        "HIVE_JARS": str(jars("hive", ROOT / "devtools/hive/pom.xml")),
        "HIVE_METASTORE": metastore.settings["hive.metastore.uris"],
        "TMPDIR": str(metastore.folder),
    }
    command = [ROOT / "devtools/hive/run", questions]
    with (
        subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as hive,
        questions.open("r+b", buffering=0) as asked,
    ):

        def run(script):
            asked.write(json.dumps({"id": "", "sql": script.split(";")}).encode() + b"\n")
            answer = json.loads(hive.stdout.readline())
            assert not answer.keys() & {"error", "broken"}, answer
            return answer.get("rows")

        yield run


@contextlib.contextmanager
def spark_on(folder, uri):
    """The same for Spark, whose session is the function's `session`."""
    settings = {
        "spark.sql.catalogImplementation": "hive",
        "hive.metastore.uris": uri,
        "spark.sql.shuffle.partitions": "1",
    }
    with spark_session(folder, settings) as session:

        def run(script):
            return [tuple(row) for row in [session.sql(statement).collect() for statement in script.split(";")][-1]]

        run.session = session
        yield run
