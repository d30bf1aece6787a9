"""Who may log in to `dipper serve`, and for whom they may act, with a real KDC and a real directory."""

import base64
import grp
import http.client
import os
import pwd
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import closing

import pytest

from devtools.clients.ldap import BASE, Ldap
from devtools.secured.kdc import REALM, Kdc
from devtools.secured.stores import make_stores
from tests.helpers.serving import NUMBERS, JdbcError, ask, hashed, hive_url, jdbc, postgres, psql, pyhive, serve
from tests.helpers.web import Api

# isort: split
import psycopg
from pyhive import hive
from TCLIService import ttypes
from thrift.transport.TTransport import TTransportException

STORE_PASSWORD = "store-marker"
WHO = "SELECT current_user(), logged_in_user()"
HTTP = "transportMode=http;httpPath=cliservice;"
BY_TICKET = f"principal=hive/localhost@{REALM};kerberosAuthType=fromSubject;"
LDAP = "hive.server2.authentication.ldap."
PEOPLE = ["ann", "bea", "portal", "reader", "o,(*)"]
GROUPS = {"analysts": ["ann", "o,(*)"], "services": ["portal"]}


def entry_name(user):
    return f"uid={user.replace(',', '\\,')},ou=people,{BASE}"


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    make_stores(folder, STORE_PASSWORD, STORE_PASSWORD)
    return folder


@pytest.fixture(scope="module")
def tls(stores):
    keys = {"use.SSL": "true", "keystore.path": stores / "broker.p12", "keystore.password": STORE_PASSWORD}
    return {f"hive.server2.{key}": value for key, value in keys.items()}


@pytest.fixture(scope="module")
def trusting(stores):
    return f"ssl=true;sslTrustStore={stores}/truststore.jks;trustStorePassword={STORE_PASSWORD};"


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as running:
        for principal in "hive/localhost", "HTTP/localhost", "ann", "portal/app", "stranger/app":
            running.add(principal, "secret")
        yield running


@pytest.fixture(scope="module")
def kerberos(kdc):
    settings = {
        "hive.server2.authentication": "KERBEROS",
        "hadoop.security.auth_to_local": "RULE:[2:$1@$0](portal@.*)s/.*/Portal//L RULE:[1:$1]",
        "hadoop.proxyuser.portal.hosts": "localhost",
        "hadoop.proxyuser.portal.users": "bea",
    }
    for kind, service in ("kerberos", "hive"), ("spnego", "HTTP"):
        settings[f"hive.server2.authentication.{kind}.principal"] = f"{service}/localhost@{REALM}"
        settings[f"hive.server2.authentication.{kind}.keytab"] = kdc.folder / f"{service}-localhost.keytab"
    return settings


@pytest.fixture(scope="module")
def directory(stores):
    entries = [f"dn: {BASE}\nobjectClass: domain\ndc: example"]
    entries += [f"dn: ou={unit},{BASE}\nobjectClass: organizationalUnit\nou: {unit}" for unit in ("people", "groups")]
    for user in PEOPLE:
        classes = "objectClass: account\nobjectClass: simpleSecurityObject"
        entries.append(f"dn: {entry_name(user)}\n{classes}\nuid: {user}\nuserPassword: {user}-marker")
    for group, users in GROUPS.items():
        members = "".join(f"\nmember: {entry_name(user)}" for user in users)
        entries.append(f"dn: cn={group},ou=groups,{BASE}\nobjectClass: groupOfNames\ncn: {group}{members}")
    with Ldap(
        stores / "ldap", "\n\n".join(entries) + "\n", stores / "directory.pem", stores / "directory.key"
    ) as running:
        yield running


@pytest.fixture(scope="module")
def by_ldap(directory, stores):
    return {
        "hive.server2.authentication": "LDAP",
        LDAP + "url": f"ldaps://127.0.0.1:{directory.tls_port}",
        LDAP + "baseDN": f"ou=people,{BASE}",
        "dipper.server.ldap.ca.location": stores / "ca.pem",
    }


@pytest.fixture
def by_file(tmp_path):
    """Everyone's password is `secret`."""
    path, secret = tmp_path / "passwords", hashed("secret")
    path.touch(0o600)
    path.write_text("".join(f"{user}:{secret}\n" for user in ["ann", "bea", *(f"app{n}" for n in range(40))]))
    return {"hive.server2.authentication": "FILE", "dipper.server.password.file": path}


@pytest.fixture(scope="module", params=["hive-4.1.0", "hive-3.1.3"])
def java(request, kdc):
    with jdbc(request.param, f"-Djava.security.krb5.conf={kdc.configuration}") as send:
        yield send


@pytest.fixture(autouse=True)
def _environment(kdc, monkeypatch, tmp_path):
    monkeypatch.setenv("KRB5_CONFIG", str(kdc.configuration))
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")


def keytab(kdc, principal):
    return kdc.folder / f"{principal.replace('/', '-')}.keytab"


def who(java, url, user="", password=""):
    java("connect", url, user, password)
    return java("query", WHO)[2]


def by_password(server, user, password, **options):
    return closing(pyhive(server, user, auth="LDAP", password=password, **options))


def refusal_at_start(dipper, settings):
    done = subprocess.run(serve(dipper, settings).command, capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    return done.stderr


@pytest.mark.parametrize("protection", ["auth", "auth-int", "auth-conf"])
def test_kerberos_at_each_protection(java, kdc, kerberos, stocked, protection):
    running = serve(stocked, {**kerberos, "hive.server2.thrift.sasl.qop": protection})
    running.command += ["--hiveconf", "hive.server2.transport.mode=binary"]
    running.command.remove(f"--pg-port={running.pg_port}")
    with running as server:
        java("kinit", "ann", keytab(kdc, "ann"))
        assert who(java, hive_url(server, f"{BY_TICKET}saslQop={protection}")) == ["ann", "ann"]
        assert java("interleave", "SELECT n FROM numbers") == [str(sum(range(NUMBERS)))] * 2
        assert java("query", f"SELECT repeat('é', 100000), length('{'x' * 200_000}')")[2] == ["é" * 100_000, "200000"]
        if protection != "auth":
            with pytest.raises(JdbcError, match="No common protection"):
                java("connect", hive_url(server, f"{BY_TICKET}saslQop=auth"), "", "")


def test_kerberos_at_every_door_with_names_and_impersonation(java, kdc, kerberos, stocked, tls, trusting, stores):
    with serve(stocked, {**kerberos, **tls}) as server:
        for transport in trusting, trusting + HTTP:
            url = hive_url(server, BY_TICKET + transport)
            java("kinit", "portal/app", keytab(kdc, "portal/app"))
            if HTTP in transport:
                assert who(java, url.replace("=hive/", "=HTTP/")) == ["portal", "portal"]
            assert who(java, url) == ["portal", "portal"]
            assert who(java, url + "hive.server2.proxy.user=bea") == ["bea", "portal"]
            with pytest.raises(JdbcError, match="Failed to validate proxy privilege of portal for ann"):
                who(java, url + "hive.server2.proxy.user=ann")
            java("kinit", "stranger/app", keytab(kdc, "stranger/app"))
            with pytest.raises(JdbcError, match=r"matches no rule|401"):
                who(java, url)
            assert "matches no rule" in server.events("refused")[-1]["reason"]
            with pytest.raises(JdbcError, match=r"it needs Kerberos|401"):
                who(java, hive_url(server, transport), "ann", "secret")

        place = f"sslmode=verify-full sslrootcert={stores}/ca.pem krbsrvname=hive gssencmode=disable"
        assert "GSSAPI" in psql(server, "-c", WHO, connection=place).stderr
        kdc.run("kinit", "-k", "-t", keytab(kdc, "portal/app"), "portal/app")
        assert psql(server, "-Atc", WHO, connection=f"{place} user=portal").stdout == "portal|portal\n"
        assert psql(server, "-Atc", WHO, connection=f"{place} user=bea").stdout == "bea|portal\n"
        assert "proxy privilege of portal for ann" in psql(server, "-c", WHO, connection=place).stderr
        assert STORE_PASSWORD not in server.log()


def test_ldap_over_tls_at_every_door(java, by_ldap, stocked, tls, trusting, stores):
    with serve(stocked, {**by_ldap, **tls}) as server:
        for transport in "", HTTP:
            url = hive_url(server, trusting + transport)
            assert who(java, url, "Ann@corp", "ann-marker") == ["ann", "ann"]
            with pytest.raises(JdbcError, match=r"password is wrong|401"):
                who(java, url, "ann", "bea-marker")
            with pytest.raises(JdbcError, match=r"add ssl=true|400"):
                who(java, hive_url(server, transport), "ann", "ann-marker")
        secured = {"host": "localhost", "sslmode": "verify-full", "sslrootcert": stores / "ca.pem"}
        with postgres(server, password="ann-marker", **secured) as client:
            assert ask(client, WHO) == [("ann", "ann")]
        for options, cause in (
            ({**secured, "password": "x"}, "password is wrong"),
            ({"sslmode": "disable"}, "needs TLS"),
        ):
            with pytest.raises(psycopg.OperationalError, match=cause):
                postgres(server, **options)
        context = ssl.create_default_context(cafile=stores / "ca.pem")
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        web = http.client.HTTPSConnection("localhost", server.http_port, context=context)
        web.request("POST", "/cliservice", b"", {"Content-Type": "application/x-thrift"})
        assert web.getresponse().status == 401
        assert "-marker" not in server.log()


@pytest.mark.parametrize("searching", [False, True], ids=["pattern", "search"])
def test_a_name_stays_text_and_an_empty_password_is_refused(by_ldap, directory, stocked, searching):
    settings = {**by_ldap, LDAP + "groupFilter": "analysts", LDAP + "groupDNPattern": f"cn=%s,ou=groups,{BASE}"}
    if searching:
        settings |= {LDAP + "binddn": entry_name("reader"), LDAP + "bindpw": "${env:READER}"}
        settings |= {LDAP + "url": f"ldap://127.0.0.1:{directory.port}", "dipper.server.ldap.starttls": "true"}
    with serve(stocked, settings, READER="reader-marker") as server:
        for user in "ann", "o,(*)":
            with by_password(server, user, f"{user}-marker") as client:
                assert ask(client, WHO) == [(user, user)]
        for user in "an*", "*", "ann)(uid=*", "ann,ou=people", "ann ", "an\\6e", "bea":
            with pytest.raises(TTransportException, match="may not log in"):
                by_password(server, user, "bea-marker" if user == "bea" else "ann-marker")
        with socket.create_connection(("127.0.0.1", server.port)) as raw:
            raw.sendall(b"\x01\0\0\0\x05PLAIN\x02\0\0\0\x05\0ann\0")
            assert raw.recv(1000)[5:] == b'the password of "ann" is empty'


def test_a_directory_that_cannot_be_trusted_lets_nobody_in(by_ldap, directory, stocked, stores):
    for change in (
        {"dipper.server.ldap.ca.location": stores / "stranger.pem"},
        {LDAP + "url": f"ldaps://localhost:{directory.tls_port}"},
    ):
        with serve(stocked, by_ldap | change) as server, pytest.raises(TTransportException, match="the directory at"):
            by_password(server, "ann", "ann-marker")


def test_password_file_is_read_as_it_is_saved_and_at_each_login(by_file, stocked):
    path = by_file["dipper.server.password.file"]
    with serve(stocked, by_file) as server:
        with by_password(server, "ann", "secret") as client:
            assert ask(client, WHO) == [("ann", "ann")]
        path.write_bytes(f"\ufeff# People\r\n\r\n ann : {hashed('sécret 2')} \r\n".encode())
        for user, password in ("ann", "secret"), ("bea", "secret"), ("nobody", "sécret 2"):
            with pytest.raises(TTransportException, match="password is wrong"):
                by_password(server, user, password)
        with postgres(server, password="sécret 2") as client:
            assert ask(client, WHO) == [("ann", "ann")]


def test_a_bad_line_of_the_password_file_affects_only_itself(by_file, stocked):
    lines = [f"ann:{hashed('old')}", "bea:plain-marker", "stray", f"ann:{hashed('new')}"]
    by_file["dipper.server.password.file"].write_text("\n".join(lines))
    with serve(stocked, by_file) as server:
        for user, password, status in ("ann", "new", 200), ("ann", "old", 401), ("bea", "plain-marker", 401):
            assert Api(server, user, password).send("session").status == status
        assert [re.match(r"line (\d)", event["text"])[1] for event in server.events("notice")] == ["2", "3", "4"]
        assert "plain-marker" not in server.log()


OWN_NAME = pwd.getpwuid(os.getuid()).pw_name
OWN_GROUP = grp.getgrgid(pwd.getpwuid(os.getuid()).pw_gid).gr_name
# The superuser's hosts, users and groups, the client's address, the target, and the key that refuses it.
IMPERSONATIONS = [
    ("127.0.0.5", "*", None, "127.0.0.5", "ann", None),
    ("127.0.0.5", "*", None, "127.0.0.50", "ann", "hosts"),
    ("10.0.0.1, localhost", "*", None, "127.0.0.1", "ann", None),
    ("localhost", "*", None, "127.0.0.2", "ann", "hosts"),
    ("127.0.1.0/25", "*", None, "127.0.0.255", "ann", "hosts"),
    ("127.0.1.0/25", "*", None, "127.0.1.0", "ann", None),
    ("127.0.1.0/25", "*", None, "127.0.1.127", "ann", None),
    ("127.0.1.0/25", "*", None, "127.0.1.128", "ann", "hosts"),
    ("*", "*", None, "127.9.9.9", "ann", None),
    ("*,10.0.0.1", "*", None, "127.0.0.1", "ann", "hosts"),
    (None, "*", "*", "127.0.0.1", "ann", "hosts"),
    ("*", None, None, "127.0.0.1", "ann", "users"),
    ("*", "bea, ann", None, "127.0.0.1", "ann", None),
    ("*", "ann", None, "127.0.0.1", "Ann", "users"),
    ("*", "anna,*", None, "127.0.0.1", "ann", "users"),
    ("*", "bea", "*", "127.0.0.1", "ann", None),
    ("*", None, OWN_GROUP, "127.0.0.1", OWN_NAME, None),
    ("*", None, OWN_GROUP, "127.0.0.1", "ann", "groups"),
    ("*", "bea", "staff", "127.0.0.1", "cy", None),
    ("*", "bea", "guests", "127.0.0.1", "cy", "groups"),
]


def over_http(server, user, password, address="127.0.0.1", query=""):
    transport = hive.thrift.transport.THttpClient.THttpClient(f"http://127.0.0.1:{server.http_port}/cliservice{query}")
    transport.setCustomHeaders({"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()})
    with pytest.MonkeyPatch.context() as patch:
        connect = socket.create_connection
        patch.setattr(socket, "create_connection", lambda place, *_: connect(place, source_address=(address, 0)))
        with closing(hive.connect(thrift_transport=transport)) as client:
            return ask(client, WHO)


def test_table_of_impersonations(by_file, stocked):
    settings = {**by_file, "hadoop.user.group.static.mapping.overrides": "dee=guests; cy=audit,staff"}
    for number, case in enumerate(IMPERSONATIONS):
        lists = zip(["hosts", "users", "groups"], case, strict=False)
        settings |= {f"hadoop.proxyuser.app{number}.{key}": value for key, value in lists if value}
    with serve(stocked, settings) as server:
        for number, (*_, address, target, refuser) in enumerate(IMPERSONATIONS):
            arguments = server, f"app{number}", "secret", address, f"?doAs={target}"
            if refuser:
                with pytest.raises(
                    hive.OperationalError, match=rf"of app{number} for {target}.*app{number}\.{refuser}"
                ):
                    over_http(*arguments)
            else:
                assert over_http(*arguments) == [(target, f"app{number}")], number
        with postgres(server, "app8", password="secret", options="-c hive.server2.proxy.user=bea") as client:
            client.execute("SET hive.server2.proxy.user=ann")
            assert ask(client, WHO) == [("bea", "app8")]
        assert server.events("job")[-1].items() >= {"user": "bea", "logged_in_user": "app8"}.items()
    with (
        serve(stocked, {**settings, "hive.server2.allow.user.substitution": "false"}) as server,
        pytest.raises(hive.OperationalError, match="substitution is false"),
    ):
        over_http(server, "app8", "secret", query="?doAs=ann")


def test_groups_come_from_the_directory(by_ldap, stocked):
    mapping = {
        "url": by_ldap[LDAP + "url"],
        "base": BASE,
        "bind.user": entry_name("reader"),
        "bind.password": "reader-marker",
        "search.filter.user": "(uid={0})",
        "search.filter.group": "(objectClass=groupOfNames)",
    }
    settings = {f"hadoop.security.group.mapping.ldap.{key}": value for key, value in mapping.items()}
    settings["hadoop.security.group.mapping"] = "org.apache.hadoop.security.LdapGroupsMapping"
    settings |= {"hadoop.proxyuser.portal.hosts": "*", "hadoop.proxyuser.portal.groups": "analysts"}
    with serve(stocked, by_ldap | settings) as server:

        def acting_for(target):
            return by_password(server, "portal", "portal-marker", configuration={"hive.server2.proxy.user": target})

        for target in GROUPS["analysts"]:
            with acting_for(target) as client:
                assert ask(client, WHO) == [(target, "portal")]
                assert "marker" not in str(ask(client, "SET") + ask(client, f"SELECT '${{{next(iter(settings))}}}'"))
        for target in "bea", "an*":
            with pytest.raises(hive.OperationalError, match=re.escape(f"of portal for {target}")):
                acting_for(target)


def test_a_handle_is_its_makers_alone_and_no_token_is_given(by_file, stocked):
    with (
        serve(stocked, by_file) as server,
        by_password(server, "ann", "secret") as ann,
        by_password(server, "bea", "secret") as bea,
    ):
        cursor = ann.cursor()
        cursor.execute("SELECT 'private'")
        operation, session = cursor._operationHandle, ann.sessionHandle
        for reply in [
            bea.client.FetchResults(ttypes.TFetchResultsReq(operation, maxRows=1)),
            bea.client.GetResultSetMetadata(ttypes.TGetResultSetMetadataReq(operation)),
            bea.client.GetOperationStatus(ttypes.TGetOperationStatusReq(operation)),
            bea.client.CancelOperation(ttypes.TCancelOperationReq(operation)),
            bea.client.CloseOperation(ttypes.TCloseOperationReq(operation)),
            bea.client.ExecuteStatement(ttypes.TExecuteStatementReq(session, "SELECT 1")),
            bea.client.CloseSession(ttypes.TCloseSessionReq(session)),
        ]:
            assert "is not this user's" in reply.status.errorMessage
        assert cursor.fetchall() == [("private",)]
        for reply in [
            ann.client.GetDelegationToken(ttypes.TGetDelegationTokenReq(session, "ann", "ann")),
            ann.client.RenewDelegationToken(ttypes.TRenewDelegationTokenReq(session, "token")),
            ann.client.CancelDelegationToken(ttypes.TCancelDelegationTokenReq(session, "token")),
        ]:
            assert "no delegation tokens" in reply.status.errorMessage


def test_unsafe_settings_stop_the_start(by_file, by_ldap, kdc, kerberos, stocked, tls, tmp_path):
    readable = shutil.copy(keytab(kdc, "hive/localhost"), tmp_path)
    os.chmod(readable, 0o644)
    own_keytab = "hive.server2.authentication.kerberos.keytab"
    for settings, cause in [
        ({"hive.server2.thrift.bind.host": "0.0.0.0"}, "dipper.server.allow.unauthenticated"),
        ({**by_file, "hive.server2.thrift.bind.host": "0.0.0.0"}, "passwords would cross the network"),
        ({"hive.server2.authentication": "PAM"}, "KERBEROS"),
        ({"dipper.server.max.queue": "1"}, "dipper.server.max.queued"),
        ({**kerberos, own_keytab: readable}, "chmod"),
        ({**kerberos, own_keytab: keytab(kdc, "ann")}, "does not serve hive/localhost"),
        ({**kerberos, "hadoop.security.auth_to_local": "RULE:[1:$2]"}, "auth_to_local is not valid"),
        ({**kerberos, "hive.server2.thrift.sasl.qop": "auth-conf"}, "protects only the binary transport"),
        ({**by_ldap, LDAP + "customLDAPQuery": "(uid=*)"}, "customLDAPQuery is not supported"),
        ({**by_file, "hadoop.proxyuser.app.hosts": "10.0.0.0/33"}, "not a range of addresses"),
        ({**tls, "hive.server2.keystore.password": "wrong"}, "hive.server2.keystore.password"),
    ]:
        assert cause in refusal_at_start(stocked, settings)


def curl(server, *options, scheme="http", path="/api/v1/query"):
    url = f"{scheme}://localhost:{server.web_port}{path}"
    return subprocess.run(["curl", "-sS", *options, url], capture_output=True, text=True).stdout


def test_the_web_port_has_the_same_tls_and_directory(by_ldap, tls, stores, stocked):
    asking = ["--cacert", stores / "ca.pem", "-d", "SELECT current_user() AS u"]
    with serve(stocked, by_ldap | tls) as server:
        assert '{"u":"ann"}' in curl(server, *asking, "-u", "ann:ann-marker", scheme="https")
        assert "password is wrong" in curl(server, *asking, "-u", "ann:other", scheme="https")
        assert "need TLS" in curl(server, *asking, "-u", "ann:ann-marker")
        assert curl(server, path="/healthz") == "ok\n"


def test_the_web_port_takes_a_ticket(kerberos, kdc, stocked):
    asking = ["--negotiate", "-u", ":", "-d", "SELECT current_user() AS u"]
    with serve(stocked, kerberos) as server:
        assert "no Negotiate credentials" in curl(server, *asking)
        subprocess.run(["kinit", "-kt", keytab(kdc, "ann"), "ann"], check=True)
        assert '{"u":"ann"}' in curl(server, *asking)
