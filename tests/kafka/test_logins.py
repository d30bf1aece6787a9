"""TLS, SASL and Kerberos, against a real broker and a real KDC."""

import itertools
import json
import shutil
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest
from confluent_kafka.admin import ResourcePatternType, ResourceType

from devtools.loopback import free_ports, wait_until
from devtools.secured.cluster import KEY_PASSWORD, MARKER, PASSWORD, STORE_PASSWORD, secured_kafka
from devtools.server import fetch_page
from devtools.spark import descendants
from tests.helpers.guarding import CHECKED, denial, sessions
from tests.helpers.harness import consume, numbers, producer, send
from tests.helpers.logins import RECIPES, Collector, allow, consumer, flags, recipe, sockets_of
from tests.helpers.other_account import as_nobody
from tests.helpers.serving import serve
from tests.helpers.terminal import Terminal

SESSION_SECONDS = 3
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def secured():
    with secured_kafka({"connections.max.reauth.ms": str(SESSION_SECONDS * 1000)}) as cluster:
        (cluster.folder / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
        yield cluster


@pytest.fixture(autouse=True)
def _environment(secured, monkeypatch):
    variables = {"KAFKA_PASSWORD": PASSWORD, "STORE_PASSWORD": STORE_PASSWORD, "KEY_PASSWORD": KEY_PASSWORD}
    for name, value in {**variables, "AWS_REGION": "eu-west-1", "KRB5_CONFIG": str(secured.kdc.configuration)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("KRB5CCNAME", raising=False)


def new_topic(secured, count=3):
    name = f"orders{next(NUMBERS)}"
    secured.kafka.create_topic(name)
    send(producer(secured.kafka), name, [{"n": n} for n in range(count)])
    return name


@pytest.fixture(scope="module")
def orders(secured):
    return new_topic(secured)


def declare(secured, name, topic, listener, properties):
    servers = {"kafka.bootstrap.servers": secured.servers.get(listener, listener)}
    return secured.kafka.table(name, "n INT", topic, {**servers, **properties}) + ";"


def by_keytab(keytab):
    return {"security.protocol": "SASL_PLAINTEXT", "sasl.kerberos.keytab": keytab}


def by_password(user, password=PASSWORD):
    keys = {"enabled": "true", "auth.mode": "userPassword", "user": user, "password": password}
    return {f"connect.hive.security.kerberos.{key}": value for key, value in keys.items()}


def scram(password=PASSWORD, **more):
    login = {"sasl.mechanism": "SCRAM-SHA-256", "sasl.username": "alice", "sasl.password": password}
    return {
        "security.protocol": "SASL_PLAINTEXT",
        **login,
        **{key.replace("_", "."): value for key, value in more.items()},
    }


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_reads_through_both_readers_and_writes(dipper, secured, tmp_path, monkeypatch, name):
    if "ticket cache" in name:
        monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")
        secured.kdc.run("kinit", "-k", "-t", secured.folder / "alice.keytab", "alice")
    if "by password" in name:
        monkeypatch.delenv("KRB5_CONFIG")
    topic = new_topic(secured)
    if name != "TLS":  # That one is anonymous. The others must arrive as alice.
        allow(secured.kafka, topic, "CN=alice" if "Mutual" in name else "alice", "ALL")
    login = recipe(secured, name, tmp_path)
    table = declare(secured, "t", topic, login[1], {"kafka.write.semantic": "EXACTLY_ONCE"})
    script = f"""SELECT sum(n) FROM {topic}; {table} INSERT INTO t (n) VALUES (10);
                 SET dipper.kafka.reader=librdkafka; SELECT sum(n) FROM t"""
    first, second = dipper.answers(script, *login)
    assert (first.rows, first.stats["reader"]) == ([["3"]], "librdkafka" if name == "OAUTHBEARER" else "direct")
    assert (second.rows, second.stats["reader"]) == ([["13"]], "librdkafka")
    assert json.loads(consume(secured.kafka, topic)[-1].value()) == {"n": 10}


@pytest.mark.parametrize(
    "identity",
    [
        {"ssl.keystore.location": "{}/alice.p12", "ssl.keystore.password": STORE_PASSWORD, "ssl.keystore.type": "pkcs12"},
        {"ssl.keystore.location": "file://{}/alice-rc2.p12", "ssl.keystore.password": STORE_PASSWORD},
        {"ssl.key.location": "{}/alice-encrypted.key", "ssl.key.password": KEY_PASSWORD, "ssl.certificate.location": "{}/alice.pem"},
        {"ssl.keystore.key": "${{file:{}/alice.key}}", "ssl.keystore.certificate.chain": "${{file:{}/alice.pem}}"},
    ],
)  # fmt: skip
def test_stores_of_every_format_in_a_tables_properties(dipper, secured, orders, identity):
    settings = {"security.protocol": "SSL", "ssl.truststore.location": "{}/truststore.jks", **identity}
    properties = consumer({key: value.format(secured.folder) for key, value in settings.items()})
    assert dipper.value(declare(secured, "t", orders, "MUTUAL", properties) + "SELECT sum(n) FROM t") == "3"


def test_property_file_as_windows_saves_it_with_pem_on_continued_lines(dipper, secured, orders, tmp_path):
    authority = " \\\r\n   ".join((secured.folder / "ca.pem").read_text().splitlines())
    lines = [
        "\ufeffsecurity.protocol = sasl_ssl  ",
        "",
        "! a comment that does not go on \\",
        f"  bootstrap.servers: {secured.servers['SASL_SSL']}",
        f"ssl.truststore.certificates {authority}",
        "sasl.mechanism=PL\\u0041IN",
        f"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \\\r\n\trequired username=alice password='{PASSWORD}';",
        "group.id=reports",
        "auto.offset.reset=earliest",
    ]
    (tmp_path / "file").write_bytes("\r\n".join(lines).encode())
    done = dipper.call("-F", tmp_path / "file", "--showHeader=false", "-e", f"SELECT sum(n) FROM {orders}")
    assert (done.stdout, done.stderr) == (
        "3\n",
        "notice: these client settings have no effect: auto.offset.reset, group.id\n",
    )


def test_a_table_overrides_set_which_overrides_flags_which_override_the_file(dipper, secured, orders, tmp_path):
    login = recipe(secured, "SCRAM-SHA-256", tmp_path)
    query = f"SELECT sum(n) FROM {orders}"
    wrong = [*login, *flags({"sasl.username": "alice", "sasl.password": "wrong"})]
    assert "refused the SCRAM-SHA-256 login" in dipper.error(query, *wrong)
    assert dipper.value(f"SET kafka.consumer.sasl.password={PASSWORD}; {query}", *wrong) == "3"
    table = declare(secured, "t", orders, "SASL_PLAINTEXT", consumer(scram()))
    jaas = 'SET kafka.consumer.sasl.jaas.config=ScramLoginModule required username="bob" password="wrong";'
    assert dipper.value(f"{jaas} {table} SELECT sum(n) FROM t") == "3"


def test_jaas_file_and_this_machines_principal(dipper, secured, orders, tmp_path):
    keytab = secured.kdc.add(f"robot/{socket.gethostname().lower()}", PASSWORD)
    (tmp_path / "jaas.conf").write_text(
        f"""Other {{ a.B optional; }}; /* ours */ KafkaClient {{ // by keytab
              com.sun.security.auth.module.Krb5LoginModule required keyTab="{keytab}" principal="robot/_HOST"; }};"""
    )
    keys = {"enabled": "true", "jaas": tmp_path / "jaas.conf", "debug": "false"}
    login = [
        "-b",
        secured.servers["SASL_PLAINTEXT"],
        *flags({f"connect.hive.security.kerberos.{k}": v for k, v in keys.items()}),
    ]
    assert "the file has: Other, KafkaClient" in dipper.error("SHOW TOPICS", *login)
    entry = "SET connect.hive.security.kerberos.jaas.entry.name=KafkaClient"
    assert dipper.value(f"{entry}; SELECT sum(n) FROM {orders}", *login) == "3"


TRUSTING = {"security.protocol": "SSL", "ssl.truststore.location": "{}/ca.pem"}
OAUTH = {
    **TRUSTING,
    "security.protocol": "SASL_SSL",
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.oauthbearer.client.id": "alice",
    "sasl.oauthbearer.client.secret": f"wrong-{MARKER}",
    "sasl.oauthbearer.token.endpoint.url": "{tokens}",
}
IAM = {
    "security.protocol": "SASL_SSL",
    "sasl.mechanism": "AWS_MSK_IAM",
    "sasl.jaas.config": f'IAMLoginModule required awsRoleAccessKeyId="a" awsRoleSecretAccessKey="{MARKER}";',
}
MISTAKES = {
    "plain text to TLS": ("SSL", {}, "that port speaks TLS", "security.protocol to SSL or SASL_SSL"),
    "SASL without TLS": ("SASL_SSL", scram(), "that port speaks TLS", "security.protocol to SASL_SSL"),
    "plain text to SASL": ("SASL_PLAINTEXT", {}, "wants a SASL login", "SASL_PLAINTEXT, and sasl.mechanism to one of GSSAPI, PLAIN"),
    "TLS without SASL": ("SASL_SSL", TRUSTING, "wants a SASL login", "security.protocol to SASL_SSL"),
    "TLS to plain text": ("PLAINTEXT", TRUSTING, "does not speak TLS", "security.protocol to PLAINTEXT"),
    "TLS to SASL": ("SASL_PLAINTEXT", scram(security_protocol="SASL_SSL"), "does not speak TLS", "to SASL_PLAINTEXT"),
    "SASL to plain text": ("PLAINTEXT", scram(), "takes no SASL login", "security.protocol to PLAINTEXT"),
    "no authority": ("SSL", {"security.protocol": "SSL"}, "not trusted", "ssl.truststore.location"),
    "another authority": ("SSL", {**TRUSTING, "ssl.truststore.location": "{}/stranger.pem"}, "not trusted", "ssl.truststore.location"),
    "wrong host": ("BY_NUMBER", TRUSTING, "not for the host name 127.0.0.1", "ssl.endpoint.identification.algorithm"),
    "no certificate": ("MUTUAL", TRUSTING, "wants a certificate", "ssl.keystore.location"),
    "stranger's certificate": ("MUTUAL", {**TRUSTING, "ssl.keystore.location": "{}/stranger.p12", "ssl.keystore.password": STORE_PASSWORD}, "refused this client's certificate", "ssl.keystore.location"),
    "another's key": ("MUTUAL", {**TRUSTING, "ssl.key.location": "{}/stranger.key", "ssl.certificate.location": "{}/alice.pem"}, "cannot use the key with its certificate", "first certificate"),
    "JKS password": ("SSL", {**TRUSTING, "ssl.truststore.location": "{}/truststore.jks", "ssl.truststore.password": MARKER}, "password is wrong", "ssl.truststore.password"),
    "PKCS12 password": ("MUTUAL", {**TRUSTING, "ssl.keystore.location": "{}/alice.p12"}, "password is wrong or missing", "ssl.keystore.password"),
    "key password": ("MUTUAL", {**TRUSTING, "ssl.keystore.location": "{}/alice.jks", "ssl.keystore.password": STORE_PASSWORD}, "key's password is wrong", "ssl.key.password"),
    "no key": ("MUTUAL", {**TRUSTING, "ssl.keystore.location": "{}/truststore.jks"}, "holds no private key", "own key"),
    "no store": ("SSL", {**TRUSTING, "ssl.truststore.location": "{}/absent"}, "No such file", "ssl.truststore.location"),
    "not a store": ("SSL", {**TRUSTING, "ssl.truststore.location": "{}/password"}, "ssl.truststore.location: it is not a whole", "keytool"),
    "endless store": ("SSL", {**TRUSTING, "ssl.truststore.location": "/dev/zero"}, "more than 16777216 bytes", "ssl.truststore.location"),
    "SCRAM password": ("SASL_PLAINTEXT", scram(MARKER), 'refused the SCRAM-SHA-256 login of "alice"', "sasl.password"),
    "PLAIN password": ("SASL_PLAINTEXT", scram(MARKER, sasl_mechanism="plain"), 'refused the PLAIN login of "alice"', "sasl.jaas.config"),
    "mechanism": ("SASL_PLAINTEXT", scram(sasl_mechanism="SCRAM-SHA-512"), "does not offer SCRAM-SHA-512", "sasl.mechanism to one that it does: GSSAPI, PLAIN, SCRAM-SHA-256"),
    "no mechanism": ("SASL_PLAINTEXT", {"security.protocol": "SASL_PLAINTEXT", "sasl.username": "alice"}, "needs sasl.mechanism", "-X"),
    "no variable": ("SASL_PLAINTEXT", scram("${{env:ABSENT}}"), 'sasl.password refers to the environment variable "ABSENT"', "export"),
    "JAAS syntax": ("SASL_PLAINTEXT", scram(sasl_jaas_config=f'ScramLoginModule required password="{MARKER}'), "sasl.jaas.config: a quote is not closed", "write a login"),
    "JAAS module": ("SASL_PLAINTEXT", scram(sasl_jaas_config="com.sun.security.auth.module.JndiLoginModule required;"), "would have to be loaded", "ScramLoginModule"),
    "client secret": ("SASL_SSL", OAUTH, "OAUTHBEARER token", "the client's id, secret"),
    "AWS's token": ("SASL_SSL", {**TRUSTING, **IAM}, 'refused the AWS identity: {"status":"invalid_token"}', "kafka-cluster:Connect"),
    "keytab entry": ("SASL_PLAINTEXT", {**by_keytab("{}/alice.keytab"), "sasl.kerberos.principal": "kafka/localhost"}, "no suitable keys for kafka/localhost", "sasl.kerberos.principal against klist -k"),
    "principal": ("SASL_PLAINTEXT", by_password("nobody"), "'nobody@EXAMPLE.COM' not found", "connect.hive.security.kerberos.user"),
    "Kerberos password": ("SASL_PLAINTEXT", by_password("alice", MARKER), "as alice@EXAMPLE.COM: the password is wrong", "connect.hive.security.kerberos.password"),
    "no ticket": ("SASL_PLAINTEXT", {"security.protocol": "SASL_PLAINTEXT"}, "No credentials cache found", "kinit"),
    "service": ("SASL_PLAINTEXT", {**by_keytab("{}/alice.keytab"), "sasl.kerberos.service.name": "kfk"}, "kfk/localhost@EXAMPLE.COM not found", "sasl.kerberos.service.name"),
    "no keytab key": ("SASL_PLAINTEXT", {"connect.hive.security.kerberos.enabled": "true"}, "connect.hive.security.principal is missing", "auth.mode"),
}  # fmt: skip


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_names_its_cause_and_the_setting_and_no_secret(dipper, secured, orders, mistake):
    listener, settings, cause, advice = MISTAKES[mistake]
    by_number = secured.servers["SSL"].replace("localhost", "127.0.0.1")
    servers = {**secured.servers, "PLAINTEXT": secured.kafka.servers, "BY_NUMBER": by_number}[listener]
    given = {key: value.format(secured.folder, tokens=secured.tokens.url) for key, value in settings.items()}
    # Past this limit the error would only say that no broker answers.
    script = f"SET hive.kafka.metadata.poll.timeout.ms=10000; SELECT * FROM {orders}"
    message, hint = dipper.error(script, "-b", servers, *flags(given)).split("hint: ")
    assert cause in message
    assert advice in hint
    assert MARKER not in message + hint


@pytest.mark.parametrize("algorithm", ["", "none"])
def test_the_host_check_can_be_turned_off(dipper, secured, orders, algorithm):
    settings = {"security.protocol": "SSL", "ssl.ca.location": secured.folder / "ca.pem"}
    login = flags({**settings, "ssl.endpoint.identification.algorithm": algorithm})
    by_number = secured.servers["SSL"].replace("localhost", "127.0.0.1")
    assert dipper.value(f"SELECT sum(n) FROM {orders}", "-b", by_number, *login) == "3"


@pytest.mark.parametrize(
    "key", ["sasl.kerberos.kinit.cmd", "plugin.library.paths", "sasl.login.callback.handler.class"]
)
def test_settings_that_run_code_are_refused_everywhere(dipper, secured, orders, key):
    refusal = f"{key} cannot be set: it would run a command or load code"
    assert refusal in dipper.call("-X", f"{key}=x", "-e", "SELECT 1").stderr
    assert refusal in dipper.error(f"SET kafka.producer.{key}=x")
    assert refusal in dipper.error(declare(secured, "t", orders, "SSL", consumer({key: "x"})))


def test_keytab_permissions(dipper, secured, orders, tmp_path):
    keytab = tmp_path / "copy.keytab"
    shutil.copy(secured.folder / "alice.keytab", keytab)
    login = ["-b", secured.servers["SASL_PLAINTEXT"], *flags(by_keytab(keytab))]
    keytab.chmod(0o644)
    assert f"hint: run chmod 600 {keytab}" in dipper.error(f"SELECT sum(n) FROM {orders}", *login)
    keytab.chmod(0o640)
    done = dipper.call(*login, "--showHeader=false", "-e", f"SELECT sum(n) FROM {orders}")
    assert (done.stdout, done.stderr.count("can be read by its group")) == ("3\n", 1)


def test_acls(dipper, secured):
    hidden, described, readable = (new_topic(secured) for _ in range(3))
    allow(secured.kafka, hidden, "bob", "READ")
    allow(secured.kafka, described, "alice", "DESCRIBE")
    allow(secured.kafka, readable, "alice", "READ")
    login = ["-b", secured.servers["SASL_PLAINTEXT"], *flags(scram())]
    assert f"do not let \"alice\" describe topic '{hidden}'" in dipper.error(f"SELECT * FROM {hidden}", *login)
    for reader in "direct", "librdkafka":
        error = dipper.error(f"SET dipper.kafka.reader={reader}; SELECT * FROM {described}", *login)
        assert f"--operation Read --topic {described}" in error
    assert dipper.rows(f"SHOW TOPICS '{hidden}|{readable}'", *login) == [[readable, "1", "0", "3", "3", "NULL"]]
    insert = declare(secured, "t", readable, "SASL_PLAINTEXT", {}) + "INSERT INTO t (n) VALUES (1)"
    assert f"--operation Write --topic {readable}" in dipper.error(insert, *login)

    revoke = allow(
        secured.kafka, "dipper-", "bob", "WRITE", ResourceType.TRANSACTIONAL_ID, ResourcePatternType.PREFIXED
    )
    once = declare(secured, "u", new_topic(secured), "SASL_PLAINTEXT", {"kafka.write.semantic": "EXACTLY_ONCE"})
    error = dipper.error(once + "INSERT INTO u (n) VALUES (1)", *login)
    revoke()
    assert "--transactional-id dipper-" in error


@pytest.mark.parametrize("reader", ["direct", "librdkafka"])
def test_one_query_joins_two_tables_under_two_principals(dipper, secured, reader):
    user = f"bob-{reader}"
    secured.kdc.add(user, PASSWORD)
    hers, his = new_topic(secured, 3), new_topic(secured, 5)
    allow(secured.kafka, hers, "alice", "READ")
    allow(secured.kafka, his, user, "READ")
    as_alice = consumer(by_keytab(secured.folder / "alice.keytab"))
    dipper.answers(
        declare(secured, "a", hers, "SASL_PLAINTEXT", as_alice)
        + declare(secured, "b", his, "SASL_PLAINTEXT", by_password(user))
        + declare(secured, "stolen", his, "SASL_PLAINTEXT", as_alice)
    )
    assert dipper.rows(
        f"SET dipper.kafka.reader={reader}; SELECT count(a.n), count(*) FROM a RIGHT JOIN b ON a.n = b.n"
    ) == [["3", "5"]]
    assert "ACLs do not let" in dipper.error("SELECT count(*) FROM b UNION ALL SELECT count(*) FROM stolen")


def test_a_connection_logs_in_again_before_its_session_ends(dipper, secured):
    topic = new_topic(secured, 0)
    send(producer(secured.kafka, batch_size=20_000), topic, [b"line"] * 300_000)
    script = f"SELECT * FROM {topic}"
    login = flags({**scram(), "max.partition.fetch.bytes": 20_000})
    with dipper.start("--threads", "1", "-b", secured.servers["SASL_PLAINTEXT"], *login, "-e", script) as process:
        process.stdout.readline()
        before = sockets_of(process)
        time.sleep(SESSION_SECONDS + 0.5)
        rows = 1 + sum(1 for _ in itertools.islice(process.stdout, 100_000))
        assert before <= sockets_of(process)
        assert (rows + sum(1 for _ in process.stdout), process.wait(60)) == (300_000, 0)


def test_follow_and_pipes_outlive_short_tickets_and_a_restart(dipper, secured):
    topic = new_topic(secured, 1)
    logins = {
        "brief1": consumer(by_keytab(secured.kdc.add("brief1", PASSWORD, life="5s"))),
        "brief2": by_password("brief2"),
    }
    secured.kdc.add("brief2", PASSWORD, life="5s")
    for user, login in logins.items():
        dipper.answers(f"""{declare(secured, user, topic, "SASL_PLAINTEXT", login)} CREATE TABLE lake_{user} (n INT);
                           CREATE PIPE copy_{user} EVERY SECOND AS INSERT INTO lake_{user} SELECT n FROM {user}""")

    def arrives(n):
        assert [follower.stdout.readline() for follower in followers] == [f"{n}\n"] * 2
        for user in logins:
            copied = f"SELECT count(*), max(n) FROM lake_{user}"
            wait_until(lambda copied=copied: dipper.rows(copied) == [[str(n + 1), str(n)]], "the pipe had copied")

    followers = [dipper.start("--follow", "-e", f"SELECT n FROM {user}") for user in logins]
    with followers[0], followers[1], dipper.start("pipes") as scheduler:
        try:
            arrives(0)
            # Each user logs in from two processes, so this is the third ticket of each.
            wait_until(lambda: min(map(secured.kdc.logins, logins)) >= 6, "tickets had been replaced")
            send(producer(secured.kafka), topic, [{"n": 1}])
            arrives(1)
            secured.kafka.restart(0)
            send(producer(secured.kafka), topic, [{"n": 2}])
            arrives(2)
        finally:
            for process in *followers, scheduler:
                process.send_signal(signal.SIGINT)
        assert MARKER not in scheduler.stderr.read()


def test_no_secret_shows(dipper, secured, orders, tmp_path):
    key = (secured.folder / "alice.key").read_text()
    jaas = f'org.apache.kafka.common.security.scram.ScramLoginModule required username="alice" password="{PASSWORD}";'
    settings = {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.jaas.config": jaas,
        "sasl.oauthbearer.client.secret": MARKER,
        "ssl.truststore.location": secured.folder / "truststore.p12",
        "ssl.truststore.password": STORE_PASSWORD,
        "ssl.keystore.key": f"{MARKER}\n{key}",
        "ssl.keystore.certificate.chain": (secured.folder / "alice.pem").read_text(),
        "ssl.key.password": KEY_PASSWORD,
    }
    properties = {**consumer(settings), "connect.hive.security.kerberos.password": MARKER}
    statements = [
        declare(secured, "t", orders, "SASL_SSL", properties),
        "SELECT sum(n) + 1000 FROM t;",
        "CREATE TABLE lake (n INT); CREATE PIPE p AS INSERT INTO lake SELECT n FROM t; RUN PIPE p;",
        "CREATE INDEX i ON TABLE t (n) AS 'BLOOM';",
        f"SET kafka.producer.sasl.password='{MARKER}'{MARKER};",
        f"ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.sasl.password' '{MARKER}');",
        f"ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.sasl.password'={MARKER});",
        f"ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.sasl.password'='it's-{MARKER}-it's');",
        f"ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.sasl.password'='{MARKER}', 'dipper.typo'='1');",
        f"ALTER TABLE t SET TBLPROPERTIES ('kafka.consumer.ssl.truststore.password'='{MARKER}'); RUN PIPE p;",
        *(
            "EXPLAIN SELECT * FROM t;",
            "EXPLAIN ANALYZE SELECT * FROM t;",
            "SHOW CREATE TABLE t;",
            "SHOW TBLPROPERTIES t;",
        ),
        *("DESCRIBE FORMATTED t;", "DESCRIBE EXTENDED t;", "SHOW PIPES;", "SHOW CREATE PIPE p;", "SHOW INDEXES ON t;"),
        *(f"SHOW CREATE TABLE {orders};", "SET;", "SET kafka.producer.sasl.password;"),
    ]
    login = ["-b", secured.servers["SASL_PLAINTEXT"], *flags(scram()), "-r", f"http://alice:{MARKER}@127.0.0.1:1"]
    # The store's password is wrong from the last ALTER on, so each listing runs before it too.
    shown = [dipper.call("--stats", *login, "-e", each) for each in statements[:4] + statements[10:] + statements[4:]]
    text = "".join(done.stdout + done.stderr for done in shown)
    assert "1003" in text
    assert "'kafka.consumer.sasl.jaas.config'='[hidden]'" in text
    assert MARKER.lower() not in text.lower()
    assert key.splitlines()[1] not in text

    with Terminal(dipper, *login) as terminal:
        for statement in [*statements[4:10], "SELECT 'harmless';"]:
            terminal.enter(statement)
    history = (dipper.home / "history").read_text()
    assert ("harmless" in history, MARKER in history) == (True, False)
    holders = {path.name for path in dipper.home.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()}
    assert holders <= {"catalog.db", "catalog.db-wal"}


def test_the_home_folder_is_private(dipper):
    dipper.home.mkdir(mode=0o755)
    assert dipper.call("-e", "SELECT 1").stderr == ""
    assert stat.S_IMODE(dipper.home.stat().st_mode) == 0o700
    dipper.home.chmod(0o755)
    assert f"run chmod 700 {dipper.home}" in dipper.call("-e", "SELECT 1").stderr


def test_sparks_workers_log_in_with_what_only_the_driver_has(dipper, secured, spark, tmp_path, monkeypatch):
    """The workers have neither the driver's variables nor its working folder."""
    topic = new_topic(secured)
    monkeypatch.chdir(secured.folder)
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")
    secured.kdc.run("kinit", "-k", "-t", "alice.keytab", "alice")
    tables = []
    for name in RECIPES:
        _, servers, _, file = recipe(secured, name, tmp_path)
        lines = file.read_text().replace("\\\n", "").replace(f"{secured.folder}/", "").splitlines()
        settings = dict(line.split("=", 1) for line in lines if "=" in line)
        properties = {
            key if key.startswith("connect.") else f"kafka.consumer.{key}": value for key, value in settings.items()
        }
        tables.append(declare(secured, f"t{len(tables)}", topic, servers, properties))
    queries = [f"SELECT sum(n) FROM t{number};" for number in range(len(tables))]

    events = tmp_path / "events"
    events.mkdir()
    [ui_port] = free_ports(1)
    settings = spark.settings_with_log(events) | {"spark.ui.enabled": "true", "spark.ui.port": ui_port}
    settings |= {"hive.execution.engine": "spark", "spark.hadoop.fs.s3a.secret.key": PASSWORD}
    script = "".join([*(f"SET {key}={value};" for key, value in settings.items()), *tables, *queries])
    for name, value in spark.environment.items():
        monkeypatch.setenv(name, value)
    command = dipper.command("--showHeader=false")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        print(f"{script} SET dipper.kafka.reader=librdkafka; {''.join(queries)}", file=shell.stdin, flush=True)
        assert [shell.stdout.readline() for _ in range(2 * len(queries))] == ["3\n"] * 2 * len(queries)
        processes = descendants(shell.pid) + [each for worker in spark.process_ids() for each in descendants(worker)]
        shown = [Path(f"/proc/{each}/cmdline").read_text() for each in processes]
        api = f"http://127.0.0.1:{ui_port}/api/v1/applications"
        application = json.loads(fetch_page(api))[0]["id"]
        shown += [fetch_page(f"{api}/{application}/{page}") for page in ("environment", "jobs", "stages?details=true")]
    shown += [
        file.read_text() for file in (*events.iterdir(), dipper.home / "spark.log", *spark.folder.rglob("stderr"))
    ]
    assert "SELECT sum(n) FROM t0" in "".join(shown)
    assert MARKER not in "".join(shown)


def test_insert_without_the_right_to_see_the_topics_settings(dipper, secured):
    topic = f"{new_topic(secured)}-small"
    secured.kafka.create_topic(topic, config={"max.message.bytes": "50000"})
    for operation in "READ", "WRITE":
        allow(secured.kafka, topic, "alice", operation)
    script = declare(secured, "t", topic, "SASL_PLAINTEXT", {})
    script += f"INSERT INTO t (n) SELECT n FROM {numbers(20_000)}; SELECT count(*) FROM t"
    assert dipper.value(script, *flags(scram())) == "20000"


WITHHELD = "a login was not sent to"


def test_a_login_goes_only_to_the_cluster_that_it_was_given_for(dipper, secured, orders, kafka, new_topic):
    """The secured broker would take the login, so a row from it shows that it was sent."""
    listener = secured.servers["SASL_PLAINTEXT"]
    dipper.answers(
        declare(secured, "t", orders, "SASL_PLAINTEXT", {})
        + declare(secured, "respelled", orders, listener.replace("localhost", "127.0.0.1") + ",127.0.0.1:1", {})
        + kafka.table("open", "n INT", new_topic([{"n": 1}]))
    )
    for_it, for_another = (["-b", servers, *flags(scram())] for servers in (listener, "127.0.0.1:1"))
    assert dipper.value("SELECT count(*) FROM t, respelled, open", *for_it) == "9"
    assert WITHHELD in dipper.error("SELECT * FROM t", *for_another)
    assert WITHHELD in dipper.error(f"SET kafka.bootstrap.servers={listener}; SHOW TOPICS", *for_another)
    assert dipper.value(f"SET dipper.login.endpoints={listener}; SELECT count(*) FROM t", *for_another) == "3"


@pytest.mark.parametrize("settings", [{}, CHECKED], ids=["default", "checked"])
def test_a_login_without_brokers_goes_where_the_homes_owner_has_pointed(dipper, secured, orders, settings):
    count = "SELECT count(*) FROM t"
    with serve(dipper, settings, *flags(scram())) as server, sessions(server, "binary") as connect:
        boss = connect("boss")
        boss(declare(secured, "t", orders, "SASL_PLAINTEXT", {})[:-1])
        assert WITHHELD in denial(boss, count)
        assert WITHHELD in denial(boss, f"SET kafka.bootstrap.servers={secured.servers['SASL_PLAINTEXT']}; SHOW TOPICS")
        assert WITHHELD in dipper.error(f"CREATE EXTERNAL TABLE copy LIKE t; {count}", *flags(scram()))
        dipper.answers(declare(secured, "own", orders, "SASL_PLAINTEXT", {}))
        assert boss(count) == [(3,)]


def test_a_users_table_gets_neither_the_servers_variables_nor_a_stored_password(dipper, secured, orders):
    listener = secured.servers["SASL_PLAINTEXT"]
    dipper.answers(declare(secured, "stored", orders, "127.0.0.1:1", consumer(scram())))
    everyone = {"dipper.server.allow.unauthenticated": "true"}
    with serve(dipper, everyone) as server, as_nobody(server.pg_port) as [server.pg_port], sessions(server) as connect:
        ann = connect("ann")
        ann(declare(secured, "t", orders, listener, consumer(scram("${env:KAFKA_PASSWORD}")))[:-1])
        assert WITHHELD in denial(ann, "SELECT * FROM t")
        for statement in "ALTER TABLE stored SET", "CREATE EXTERNAL TABLE copy LIKE stored":
            moved = f"{statement} TBLPROPERTIES ('kafka.bootstrap.servers'='{listener}')"
            assert "would go to an endpoint that it was not given for" in denial(ann, moved)


def test_a_token_is_asked_only_of_the_logins_own_provider(dipper, secured, orders, tmp_path):
    arguments = recipe(secured, "OAUTHBEARER", tmp_path)
    with Collector() as other:
        own_provider = {"kafka.consumer.sasl.oauthbearer.token.endpoint.url": other.url}
        assert WITHHELD in dipper.error(
            declare(secured, "t", orders, "SASL_SSL", own_provider) + "SELECT * FROM t", *arguments
        )
        assert other.logins == []


def test_spark_is_sent_no_secret_unencrypted(dipper, secured, orders, spark):
    plain = dipper.given(spark.settings | {"spark.network.crypto.enabled": "false"}, **spark.environment)
    dipper.answers(
        secured.kafka.table("open", "n INT", orders)
        + ";"
        + declare(secured, "t", orders, "SASL_PLAINTEXT", consumer(scram()))
    )
    done = plain.call(
        "--showHeader=false", "-e", "SET hive.execution.engine=spark; SELECT sum(n) FROM open; SELECT sum(n) FROM t"
    )
    assert done.stdout == "3\n"
    assert "unencrypted" in done.stderr
    assert "spark.network.crypto.enabled" in done.stderr
