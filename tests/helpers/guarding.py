"""What the tests of grants, masks and Ranger share."""

import json
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.helpers.serving import ask, postgres, pyhive

# isort: split
import psycopg
from pyhive import hive

PLANTED = "planted4111"
CHECKED = {"hive.security.authorization.enabled": "true", "hive.users.in.admin.role": "boss"}
FAILURES = (psycopg.Error, hive.Error)
DOORS = {
    "postgres": postgres,
    "binary": pyhive,
    "http": lambda server, user: hive.connect("127.0.0.1", server.http_port, scheme="http", username=user),
}


@contextmanager
def sessions(server, door="postgres"):
    """Gives a function that connects as a user. A connection runs a script, and gives its last statement's rows."""
    with ExitStack() as stack:

        def connect(user):
            connection = stack.enter_context(closing(DOORS[door](server, user)))
            if user == "boss":
                ask(connection, "SET ROLE admin")
            return lambda script: [ask(connection, statement) for statement in script.split(";")][-1]

        yield connect


def denial(connection, statement):
    with pytest.raises(FAILURES) as failure:
        connection(statement)
    return str(failure.value)


def audit_records(dipper):
    files = [*sorted(dipper.home.glob("audit/closed/*")), *dipper.home.glob("audit/current.log")]
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]
