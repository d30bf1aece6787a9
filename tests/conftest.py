import itertools
import os

import pytest

from devtools.broker import Kafka
from devtools.build import DIPPER
from devtools.daemon import QUICK_START
from devtools.iceberg.rest import RestCatalog
from devtools.lake.hdfs import Hdfs
from devtools.lake.s3 import S3
from devtools.registry import Registry
from devtools.secured.kdc import Kdc
from devtools.spark import Standalone
from tests.helpers.harness import Dipper, producer, send
from tests.helpers.serving import TABLES, serve

# No program that a test starts may ask for this machine's AWS role. A test of that points the look-up at its own mock.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_addoption(parser):
    parser.addoption("--dipper", default=str(DIPPER), help="the program to test")
    parser.addoption("--screenshots", help="a folder for pictures of the console's pages")
    parser.addoption("--record-home", action="store_true", help="add this version's home to the cases")
    parser.addoption("--long", action="store_true", help="run many more rounds of the random tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("long"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture
def dipper(request, tmp_path):
    return Dipper(request.config.getoption("dipper"), tmp_path / "home")


@pytest.fixture(scope="session")
def stocked(request, tmp_path_factory):
    """A home with the tables of tests/helpers/serving.py, which tests must leave as they are."""
    program = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("stocked") / "home")
    program.answers(TABLES)
    return program


@pytest.fixture(scope="session")
def server(stocked):
    """It asks for no password."""
    with serve(stocked, {"hive.users.in.admin.role": "boss"}) as running:
        yield running


@pytest.fixture
def rounds(request):
    """Multiplies the rounds of a random test."""
    return 20 if request.config.getoption("long") else 1


@pytest.fixture(scope="session")
def kafka():
    """One broker for all the tests."""
    with Kafka(settings={"log.cleaner.backoff.ms": "100", "log.initial.task.delay.ms": "100"}) as broker:
        yield broker


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as server:
        yield server


@pytest.fixture(scope="session")
def spark():
    """Its applications start quickly rather than run quickly, and are waited for however busy the machine is."""
    with Standalone(applications=2, secret="of-the-cluster") as cluster:
        cluster.environment["SPARK_SUBMIT_OPTS"] = QUICK_START
        cluster.settings |= {
            "spark.executor.extraJavaOptions": QUICK_START,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "150s",
            "dipper.spark.timeout.ms": "240000",
        }
        yield cluster


@pytest.fixture(scope="session")
def topic_numbers():
    return itertools.count()


@pytest.fixture
def new_topic(kafka, topic_numbers):
    """Makes a topic, sends any values to its first partition, and returns its name."""

    def make(values=(), partitions=1, config=None):
        name = f"topic{next(topic_numbers)}"
        kafka.create_topic(name, partitions, config)
        if values:
            send(producer(kafka), name, values, partition=0)
        return name

    return make


@pytest.fixture
def table(kafka, dipper, new_topic):
    """Declares the table `t` over a topic, or over a new one that holds some values, and returns the topic's name."""

    def declare(columns, source, properties=None, name="t"):
        topic = source if isinstance(source, str) else new_topic(source)
        dipper.answers(f"DROP TABLE IF EXISTS {name}; {kafka.table(name, columns, topic, properties)}")
        return topic

    return declare


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture(scope="session")
def rest(tmp_path_factory):
    with RestCatalog(tmp_path_factory.mktemp("rest")) as running:
        yield running


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    with Hdfs(tmp_path_factory.mktemp("hdfs")) as running:
        yield running


@pytest.fixture(scope="session")
def lake_kdc(tmp_path_factory):
    """Its folder has `dipper.keytab`."""
    with Kdc(tmp_path_factory.mktemp("kdc")) as running:
        running.add("dipper", "of Dipper's")
        yield running


@pytest.fixture(scope="session")
def secured_hdfs(tmp_path_factory, lake_kdc):
    with Hdfs(tmp_path_factory.mktemp("hdfs"), lake_kdc) as running:
        yield running
