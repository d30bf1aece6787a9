"""AWS's credential chain, against stand-ins on loopback."""

import hashlib
import json
import os
import time

import pytest

from tests.helpers.aws import MARKER, Aws, make_certificate
from tests.helpers.guarding import FAILURES
from tests.helpers.serving import ask, postgres, serve
from tests.helpers.stores import NO_AWS

ROLE = "arn:aws:iam::123456789012:role/"
READ = "CREATE EXTERNAL TABLE IF NOT EXISTS t (n INT) LOCATION 's3://shop/t'; SELECT count(*) FROM t"
ON_INSTANCE = {"AWS_EC2_METADATA_DISABLED": "false"}  # `Aws.environment` leads the look-up to the stand-in.


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("aws"))


@pytest.fixture
def aws(certificate, tmp_path):
    """The home folder has a profile of each kind."""
    with Aws(certificate, tmp_path) as running:
        process = running.account.new_keys("process", 3600)
        printed = {"Version": 1, "AccessKeyId": process.id, "SecretAccessKey": process.secret}
        (tmp_path / "printed").write_text(json.dumps(printed | {"SessionToken": process.token}))
        (tmp_path / "jwt").write_text("jwt")
        cache = tmp_path / ".aws/sso/cache"
        cache.mkdir(parents=True)
        for session, expiry in ("work", "2099-01-01T00:00:00Z"), ("old", "2020-01-01T00:00:00Z"):
            token = json.dumps({"accessToken": "bearer", "expiresAt": expiry})
            (cache / f"{hashlib.sha1(session.encode()).hexdigest()}.json").write_text(token)
        sso = "sso_account_id = 42\nsso_role_name = analyst"
        portal = "sso_region = eu-north-1\nsso_start_url = https://start.invalid"
        (tmp_path / ".aws/credentials").write_text(f"[ann]\n{running.account.new_keys('ann').lines}")
        (tmp_path / ".aws/config").write_text(f"""
[profile process]\ncredential_process = cat {tmp_path}/printed
[profile failing]\ncredential_process = false
[profile sso]\nsso_session = work\n{sso}
[sso-session work]\n{portal}
[profile expired]\nsso_session = old\n{sso}
[sso-session old]\n{portal}
[profile web]\nregion = eu-west-1\nrole_arn = {ROLE}web\nweb_identity_token_file = {tmp_path}/jwt
[profile role]\nrole_arn = {ROLE}reader\nsource_profile = ann\nexternal_id = x7
[profile chained]\nrole_arn = {ROLE}second\nsource_profile = role
[profile after-sso]\nrole_arn = {ROLE}reader\nsource_profile = sso
[profile after-instance]\nrole_arn = {ROLE}reader\ncredential_source = Ec2InstanceMetadata
[profile circle]\nrole_arn = {ROLE}reader\nsource_profile = circle
[profile mfa]\nrole_arn = {ROLE}reader\nsource_profile = ann\nmfa_serial = phone
""")
        yield running


def reader(aws, dipper, settings=None, **variables):
    """Whose keys a query signs with."""
    aws.readers.clear()
    assert dipper.given(settings, **aws.environment | variables).value(READ) == "0"
    [only] = set(aws.readers)
    return only and only.split()[0]


@pytest.mark.parametrize(
    ("profile", "owner"),
    [
        ("ann", "ann"),
        ("process", "process"),
        ("sso", "sso(42,analyst,bearer)"),
        ("web", "web(jwt)"),
        ("role", "reader(ann,x7)"),
        ("chained", "second(reader(ann,x7))"),
        ("after-sso", "reader(sso(42,analyst,bearer))"),
        ("after-instance", "reader(instance)"),
    ],
)
def test_each_kind_of_profile(aws, dipper, profile, owner):
    assert reader(aws, dipper, AWS_PROFILE=profile, **ON_INSTANCE) == owner
    assert len(aws.asked) == len(set(aws.asked)), "a process keeps its keys"


def test_the_first_provider_that_is_set_up_wins(aws, dipper, tmp_path):
    (tmp_path / "pod").write_text("pod")
    container = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/container"}
    web = {"AWS_ROLE_ARN": f"{ROLE}eks", "AWS_WEB_IDENTITY_TOKEN_FILE": f"{tmp_path}/jwt", "AWS_REGION": "eu-west-1"}
    variables = {}
    for more, owner in [
        (ON_INSTANCE, "instance"),
        (container | {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": f"{tmp_path}/pod"}, "container(pod)"),
        ({"AWS_PROFILE": "ann"}, "ann"),
        (web, "eks(jwt)"),
        (aws.account.new_keys("variables", 3600).variables, "variables"),
    ]:
        variables |= more
        assert reader(aws, dipper, **variables) == owner
    given = aws.account.new_keys("given")
    settings = {"fs.s3a.access.key": given.id, "fs.s3a.secret.key": given.secret}
    assert reader(aws, dipper, settings, **variables) == "given"
    settings |= {
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
        "fs.s3a.assumed.role.arn": f"{ROLE}hadoop",
    }
    assert reader(aws, dipper, settings, **variables) == "hadoop(given)"


def test_the_instance_is_asked_only_where_it_may_be(aws, dipper):
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == NO_AWS["AWS_EC2_METADATA_DISABLED"] == "true"
    assert "there are no keys for s3a://shop" in dipper.given(**aws.environment).error(READ)
    assert "no keys to assume it with" in dipper.given(**aws.environment, AWS_PROFILE="after-instance").error(READ)
    public = {"fs.s3a.aws.credentials.provider": "SimpleAWSCredentialsProvider, AnonymousAWSCredentialsProvider"}
    assert reader(aws, dipper, public, **ON_INSTANCE) is None
    assert dipper.given(**aws.environment | ON_INSTANCE).value("SELECT 1") == "1"
    assert aws.asked == []


@pytest.mark.parametrize(
    ("profile", "said"),
    [
        ("role", f"cannot get AWS keys from the role {ROLE}reader"),
        ("web", "trusts the web identity token"),
        ("expired", "aws sso login --profile expired"),
        ("failing", 'the credential_process of the AWS profile "failing"'),
        ("circle", "is its own source_profile"),
        ("mfa", "has mfa_serial"),
    ],
)
def test_a_provider_that_fails_is_named_and_no_other_identity_is_used(aws, dipper, profile, said):
    aws.is_refusing = True
    message = dipper.given(**aws.environment | ON_INSTANCE, AWS_PROFILE=profile).error(READ)
    assert said in message
    assert MARKER not in message
    assert "instance" not in aws.asked
    assert aws.readers == []


def test_a_damaged_file_of_profiles_is_named_and_not_quoted(aws, dipper, tmp_path):
    (tmp_path / ".aws/credentials").write_text(f"[default]\n{MARKER}\n")
    message = dipper.given(**aws.environment).error(READ)
    assert f"{tmp_path}/.aws/credentials is not a file of AWS's profiles" in message
    assert MARKER not in message


def test_keys_are_renewed_before_they_expire_and_outlast_a_failed_renewal(aws, dipper):
    aws.key_seconds = 4
    with serve(dipper, **aws.environment | ON_INSTANCE) as server, postgres(server) as connection:
        ask(connection, READ.split(";")[0])
        first = list(aws.account.keys.values())[-1]
        aws.is_refusing = True
        while len(aws.asked) < 2:
            ask(connection, "SELECT * FROM t")
            time.sleep(0.1)
        aws.is_refusing = False
        while time.time() < first.expiry + 0.3:
            ask(connection, "SELECT * FROM t")
            time.sleep(0.1)
    assert set(aws.readers) == {"instance us-east-1 s3"}
    assert 3 <= len(aws.asked) < len(aws.readers) / 2


def test_a_servers_role_goes_to_no_endpoint_that_a_session_sets(aws, dipper):
    running = serve(dipper, {"hive.users.in.admin.role": "boss"}, **aws.environment | ON_INSTANCE)
    with running as server, postgres(server, "boss") as connection:
        ask(connection, f"SET fs.s3a.endpoint={aws.url}/")
        with pytest.raises(FAILURES, match="go only to the endpoint that it started with"):
            ask(connection, READ.split(";")[0])
    assert aws.asked == aws.readers == []
