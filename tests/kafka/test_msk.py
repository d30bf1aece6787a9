"""Amazon MSK's IAM logins, against a real broker behind a stand-in that checks the tokens."""

import json
import time

import pytest

from devtools.loopback import wait_until
from tests.helpers.aws import MARKER, Aws, MskFront, make_certificate
from tests.helpers.guarding import denial, sessions
from tests.helpers.harness import consume, producer, send
from tests.helpers.logins import consumer, flags
from tests.helpers.other_account import as_nobody
from tests.helpers.serving import serve

PACKAGE = "software.amazon.msk.auth.iam"
IAM = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "AWS_MSK_IAM",
    "sasl.jaas.config": f"{PACKAGE}.IAMLoginModule required;",
    "sasl.client.callback.handler.class": f"{PACKAGE}.IAMClientCallbackHandler",
}
BEARER = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.jaas.config": "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;",
    "sasl.login.callback.handler.class": f"{PACKAGE}.IAMOAuthBearerLoginCallbackHandler",
    "sasl.client.callback.handler.class": f"{PACKAGE}.IAMOAuthBearerLoginCallbackHandler",
}
BARE = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanisms": "aws_msk_iam"}


@pytest.fixture
def aws(tmp_path):
    with Aws(make_certificate(tmp_path), tmp_path) as running:
        running.environment |= running.account.new_keys("ann", 3600).variables | {"AWS_REGION": "eu-west-1"}
        yield running


@pytest.fixture
def msk(kafka, aws):
    with MskFront(kafka, aws.account, session_seconds=1) as front:
        yield front


@pytest.fixture
def topic(new_topic):
    return new_topic([{"n": 1}, {"n": 2}])


def declare(kafka, msk, topic, login=None):
    return kafka.table("t", "n INT", topic, {"kafka.bootstrap.servers": msk.servers, **consumer(login or {})}) + ";"


@pytest.mark.parametrize("login", [IAM, BEARER, BARE])
def test_both_readers_and_the_producer(dipper, kafka, aws, msk, topic, login):
    script = f"""{declare(kafka, msk, topic)} INSERT INTO t (n) VALUES (4);
                 SET dipper.kafka.reader=direct; SELECT sum(n) FROM t;
                 SET dipper.kafka.reader=librdkafka; SELECT sum(n) FROM t"""
    answers = dipper.given(**aws.environment).answers(script, *flags(login))
    assert [answer.rows for answer in answers] == [[["7"]], [["7"]]]
    assert json.loads(consume(kafka, topic)[-1].value()) == {"n": 4}
    assert set(msk.logins) == {"ann eu-west-1 kafka-cluster"}


def test_a_jaas_line_chooses_the_profile_and_the_role(dipper, kafka, aws, msk, topic, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(f"[bob]\n{aws.account.new_keys('bob').lines}")
    options = 'awsProfileName="bob" awsRoleArn="arn:aws:iam::123456789012:role/msk" awsDebugCreds=true'
    login = IAM | {"sasl.jaas.config": f"{PACKAGE}.IAMLoginModule required {options};"}
    assert dipper.given(**aws.environment).value(f"{declare(kafka, msk, topic, login)} SELECT sum(n) FROM t") == "3"
    assert set(msk.logins) == {"msk(bob) eu-west-1 kafka-cluster"}


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"AWS_SECRET_ACCESS_KEY": f"wrong{MARKER}"}, "it refused the AWS identity: Access denied"),
        ({"AWS_REGION": ""}, "AWS_MSK_IAM needs the cluster's region"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "there are no AWS keys for AWS_MSK_IAM"),
    ],
)
def test_a_failed_login_says_why(dipper, aws, msk, topic, variables, said):
    message = dipper.given(**aws.environment | variables).error(
        f"SELECT * FROM {topic}", "-b", msk.servers, *flags(IAM)
    )
    assert said in message
    assert MARKER not in message


@pytest.mark.parametrize("reader", ["direct", "librdkafka"])
def test_a_follower_outlasts_its_keys(dipper, kafka, aws, msk, topic, reader):
    aws.key_seconds = 3
    container = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN": "c"}
    variables = aws.environment | container | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    program = dipper.given({"dipper.kafka.reader": reader}, **variables)
    program.answers(declare(kafka, msk, topic, IAM))
    with program.start("--follow", "--outputformat", "csv", "-e", "SELECT n FROM t WHERE n = 9") as process:
        try:
            wait_until(lambda: msk.logins, "it had logged in")
            time.sleep(aws.key_seconds + 0.2)
            send(producer(kafka), topic, [{"n": 9}])
            assert process.stdout.readline() == "9\n"
        finally:
            process.kill()
    assert msk.logins[-1] == "container(c) eu-west-1 kafka-cluster"


@pytest.mark.parametrize(
    ("starting", "own", "session"), [(BARE, {}, {}), (BEARER, {}, {}), ({}, IAM, {}), ({}, {}, BEARER)]
)
def test_a_servers_identity_goes_to_no_broker_that_a_user_names(dipper, kafka, aws, msk, topic, starting, own, session):
    """The login is asked for at the server's start, in a table, or in a session."""
    settings = {"kafka.bootstrap.servers": kafka.servers, "dipper.server.allow.unauthenticated": "true"}
    running = serve(dipper, consumer(starting) | settings, **aws.environment)
    with running as server, as_nobody(server.pg_port) as [server.pg_port], sessions(server) as connect:
        mallory = connect("mallory")
        for key, value in {"hive.kafka.metadata.poll.timeout.ms": "300", **consumer(session)}.items():
            mallory(f"SET {key}={value.rstrip(';')}")
        table = declare(kafka, msk, topic, {key: value.rstrip(";") for key, value in own.items()})
        assert "a login was not sent to" in denial(mallory, f"{table} SELECT * FROM t")
    assert msk.logins == []
