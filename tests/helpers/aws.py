"""Stand-ins on loopback for AWS's services. botocore checks every signature."""

import base64
import contextlib
import datetime
import importlib
import itertools
import json
import re
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from devtools.lake.proxy import HttpProxy, Reply, Request
from devtools.lake.s3 import ACCESS_KEY, SECRET_KEY
from devtools.toolchain import python_packages
from tests.helpers.stores import NO_AWS

sys.path.append(str(python_packages("botocore", "botocore==1.*")))
auth, awsrequest, credentials = (
    importlib.import_module(f"botocore.{name}") for name in ("auth", "awsrequest", "credentials")
)
# Every secret holds the marker, so that a test can look for all of them at once.
MARKER = "Zq7marker"
HOSTS = ("sts.amazonaws.com", "sts.eu-west-1.amazonaws.com", "portal.sso.eu-north-1.amazonaws.com")


@dataclass
class Keys:
    owner: str
    id: str
    secret: str
    token: str | None
    expiry: float

    @property
    def expiration(self):
        return datetime.datetime.fromtimestamp(self.expiry, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    @property
    def variables(self):
        keys = {"AWS_ACCESS_KEY_ID": self.id, "AWS_SECRET_ACCESS_KEY": self.secret}
        return keys | {"AWS_SESSION_TOKEN": self.token or ""}

    @property
    def lines(self):
        """For a profile."""
        return f"aws_access_key_id = {self.id}\naws_secret_access_key = {self.secret}\n"


class Account:
    """Gives out keys, and tells whose keys signed a request. A wrong signature, or an expired key, is nobody's."""

    def __init__(self):
        self.keys = {}
        self._numbers = itertools.count()

    def new_keys(self, owner, seconds=None):
        name = f"AKID{next(self._numbers)}"
        token = f"token/{MARKER}+{name}=" if seconds else None
        self.keys[name] = Keys(owner, name, f"secret/{MARKER}+{name}", token, int(time.time() + (seconds or 1e8)))
        return self.keys[name]

    def _signer(self, kind, scope, token, signature, date, request):
        name, _, region, service, _ = scope.split("/")
        keys = self.keys.get(name)
        if not keys or keys.token != token or keys.expiry < time.time():
            return None
        signer = kind(credentials.Credentials(keys.id, keys.secret, keys.token), service, region)
        request.context["timestamp"] = date
        text = signer.string_to_sign(request, signer.canonical_request(request))
        return f"{keys.owner} {region} {service}" if signer.signature(text, request) == signature else None

    def signer_of(self, method, path, headers, body):
        """Such as `ann eu-west-1 s3`."""
        headers = {name.lower(): value for name, value in headers.items()}
        form = r"AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)"
        if not (parts := re.fullmatch(form, headers.get("authorization", ""))):
            return None
        signed = {name: headers[name] for name in parts[2].split(";")}
        request = awsrequest.AWSRequest(method, f"http://{headers['host']}{path}", signed, body)
        kind = auth.S3SigV4Auth if "/s3/" in parts[1] else auth.SigV4Auth
        token = signed.get("x-amz-security-token")
        return self._signer(kind, parts[1], token, parts[3], headers["x-amz-date"], request)

    def signer_of_msk_token(self, token):
        url = urlsplit(base64.urlsafe_b64decode(token + "==").decode())
        query = dict(parse_qsl(url.query))
        del query["User-Agent"]
        signature, scope = query.pop("X-Amz-Signature"), query["X-Amz-Credential"]
        assert (query["Action"], query["X-Amz-Expires"]) == ("kafka-cluster:Connect", "900")
        assert f"{url.scheme}://{url.netloc}{url.path}" == f"https://kafka.{scope.split('/')[2]}.amazonaws.com/"
        request = awsrequest.AWSRequest("GET", f"https://{url.netloc}/", params=query)
        session = query.get("X-Amz-Security-Token")
        return self._signer(auth.SigV4Auth, scope, session, signature, query["X-Amz-Date"], request)


def make_certificate(folder):
    """For the names of STS and single sign-on. It is its own authority."""
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", folder / "aws.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", "/CN=aws", "-addext", f"subjectAltName={names}"]
    subprocess.run([*command, "-out", folder / "aws.pem"], check=True, capture_output=True)
    return folder / "aws.pem"


class Aws(ThreadingHTTPServer):
    """Empty buckets, and the services that give keys. `environment` leads a program here.

    AWS's library reaches STS and single sign-on only on port 443, so this is also its proxy, which answers by itself.
    """

    daemon_threads = True

    def __init__(self, certificate, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.account = Account()
        self.key_seconds = 3600
        self.is_refusing = False
        # Who signed each request to S3, and what each other request asked for.
        self.readers = []
        self.asked = []
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.environment = NO_AWS | {
            "HOME": str(home),
            "AWS_CONFIG_FILE": "",
            "AWS_SHARED_CREDENTIALS_FILE": "",
            "AWS_CA_BUNDLE": str(certificate),
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.url,
            "https_proxy": self.url,
            "no_proxy": "127.0.0.1,localhost",
            "NO_PROXY": "127.0.0.1,localhost",
        }
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, headers, body):
        """The status and the text."""
        host = headers["Host"].split(":")[0]
        if path == "/latest/api/token":
            return 200, "session"
        if host not in HOSTS and not path.startswith(("/latest/", "/container")):
            self.readers.append(self.account.signer_of(method, path, headers, body))
            if not self.readers[-1] and "Authorization" in headers:
                return 403, "<Error><Code>SignatureDoesNotMatch</Code></Error>"
            return (404, "") if method == "HEAD" else (200, "<ListBucketResult/>")
        if path.endswith("/security-credentials/"):
            return 200, "machine"
        owner = self._owner(host, method, path, headers, body)
        self.asked.append(owner)
        if not owner or self.is_refusing:
            return 403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
        return 200, self._printed(self.account.new_keys(owner, self.key_seconds), host, body)

    def _owner(self, host, method, path, headers, body):
        """Whose keys a request is given, in words that show how it asked."""
        form = dict(parse_qsl(body.decode() or urlsplit(path).query))
        if path.startswith("/latest/"):
            return headers.get("x-aws-ec2-metadata-token") == "session" and "instance"
        if path.startswith("/container"):
            return f"container({headers.get('Authorization')})"
        if host.startswith("portal.sso."):
            return f"sso({form['account_id']},{form['role_name']},{headers['x-amz-sso_bearer_token']})"
        role = form["RoleArn"].rpartition("/")[2]
        if form["Action"] == "AssumeRoleWithWebIdentity":
            return f"{role}({form['WebIdentityToken']})"
        signer = self.account.signer_of(method, path, headers, body)
        return signer and f"{role}({','.join(filter(None, [signer.split()[0], form.get('ExternalId')]))})"

    @staticmethod
    def _printed(keys, host, body):
        if host.startswith("portal.sso."):
            fields = {"accessKeyId": keys.id, "secretAccessKey": keys.secret, "sessionToken": keys.token}
            return json.dumps({"roleCredentials": fields | {"expiration": keys.expiry * 1000}})
        fields = {"AccessKeyId": keys.id, "SecretAccessKey": keys.secret, "Expiration": keys.expiration}
        if host not in HOSTS:
            return json.dumps(fields | {"Code": "Success", "Token": keys.token})
        action = dict(parse_qsl(body.decode()))["Action"]
        inner = "".join(f"<{name}>{value}</{name}>" for name, value in (fields | {"SessionToken": keys.token}).items())
        user = "<AssumedRoleUser><Arn>arn:aws:sts::123456789012:assumed-role/r/s</Arn></AssumedRoleUser>"
        result = f"<{action}Result>{user}<Credentials>{inner}</Credentials></{action}Result>"
        return f"<{action}Response>{result}</{action}Response>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.send_response_only(200)
        self.end_headers()
        self.request = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def reply(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = self.server.answer(self.command, self.path, self.headers, body)
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text.encode())

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    do_GET = do_HEAD = do_PUT = do_POST = reply


class S3Front(HttpProxy):
    """Stands before the tests' S3. It takes the account's keys, each only for the folder that is its owner's name."""

    def __init__(self, s3, account):
        self.used = set()
        self.refused = []

        def answer(request):
            signer = account.signer_of(request.method, request.url, request.headers, request.body)
            url = urlsplit(request.url)
            path = unquote(url.path) + dict(parse_qsl(url.query)).get("prefix", "")
            if not signer or not f"s3:/{path}/".startswith(signer.split()[0] + "/"):
                self.refused.append((signer, path))
                return Reply(403, b"<Error><Code>AccessDenied</Code></Error>")
            self.used.add(re.search(r"Credential=(\w+)", request.headers["Authorization"])[1])
            kept = {name: value for name, value in request.headers.items() if name in ("Range", "If-Match")}
            inner = awsrequest.AWSRequest(
                request.method, s3.settings["fs.s3a.endpoint"] + request.url, kept, request.body
            )
            auth.S3SigV4Auth(credentials.Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(inner)
            return Request(request.method, inner.url, dict(inner.headers), request.body).send()

        super().__init__(answer)
        self.url = self.environment["http_proxy"]


class MskFront:
    """Stands before the tests' broker, and demands MSK's OAUTHBEARER login. `logins` has each signer, or None."""

    def __init__(self, kafka, account, session_seconds=0):
        self.servers = f"127.0.0.1:{kafka.proxy_port}"
        self.logins = []
        self._port, self._account, self._session_ms = kafka.proxied_port, account, int(session_seconds * 1000)
        self._listener = socket.create_server(("127.0.0.1", kafka.proxy_port))

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _log_in(self, message):
        """Returns the signer, and what follows the error code in the reply."""
        token = re.fullmatch(rb"n,,\x01auth=Bearer ([\w-]+)\x01\x01", message)
        self.logins.append(signer := token and self._account.signer_of_msk_token(token[1].decode()))
        reason = b"" if signer else b"Access denied"
        return signer, struct.pack(
            f">hh{len(reason)}siq", 0 if signer else 58, len(reason), reason, 0, self._session_ms
        )

    def _serve(self, client):
        def frame(source):
            return source.recv(struct.unpack(">i", source.recv(4, socket.MSG_WAITALL))[0], socket.MSG_WAITALL)

        handshake, versions, authenticate, signer = 17, 18, 36, None
        broker = socket.create_connection(("127.0.0.1", self._port))
        with client, broker, contextlib.suppress(OSError, struct.error):
            while True:
                request = frame(client)
                api, _, _, name_size = struct.unpack(">hhih", request[:10])
                body = request[10 + max(name_size, 0) :]
                if api == handshake:
                    error = 0 if body[2:] == b"OAUTHBEARER" else 33
                    reply = request[4:8] + struct.pack(">hih11s", error, 1, 11, b"OAUTHBEARER")
                elif api == authenticate:
                    signer, outcome = self._log_in(body[4:])
                    reply = request[4:8] + outcome
                elif signer or api == versions:
                    broker.sendall(struct.pack(">i", len(request)) + request)
                    reply = frame(broker)
                else:
                    return
                client.sendall(struct.pack(">i", len(reply)) + reply)
