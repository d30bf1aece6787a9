"""The manual's recipes, and other ways to reach the secured cluster."""

import http.server
import re
import threading
from pathlib import Path

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from devtools.cache import ROOT
from devtools.loopback import wait_until

RECIPES = dict(re.findall(r"```properties\n# (.*?)\n(.*?)```", (ROOT / "docs/logins.md").read_text(), re.DOTALL))


def recipe(secured, name, folder):
    """The flags that follow a recipe."""
    text = (
        RECIPES[name]
        .replace("/etc/kafka", str(secured.folder))
        .replace("https://login.example.com", secured.tokens.url)
    )
    file = folder / "client.properties"
    file.write_text(text)
    protocol = re.search("security.protocol=(.*)|$", text)[1] or "SASL_PLAINTEXT"
    return ["-b", secured.servers["MUTUAL" if "Mutual" in name else protocol.upper()], "-F", file]


def flags(settings):
    return [part for key, value in settings.items() for part in ("-X", f"{key}={value}")]


def consumer(settings):
    return {f"kafka.consumer.{key}": str(value) for key, value in settings.items()}


def allow(kafka, name, user, operation, kind=ResourceType.TOPIC, pattern=ResourcePatternType.LITERAL):
    """Once a resource has one ACL, all that no ACL allows is denied."""
    parts = (kind, name, pattern, f"User:{user}", "*", AclOperation[operation], AclPermissionType.ALLOW)
    [created] = kafka.admin.create_acls([AclBinding(*parts)]).values()
    created.result()
    wait_until(lambda: kafka.admin.describe_acls(AclBindingFilter(*parts)).result(), "the broker knew the ACL")
    return lambda: [done.result() for done in kafka.admin.delete_acls([AclBindingFilter(*parts)]).values()]


def sockets_of(process):
    """The local ports of a process's open TCP connections."""
    folder = Path(f"/proc/{process.pid}")
    owned = {str(link.readlink()) for link in (folder / "fd").iterdir()}
    entries = [line.split() for line in (folder / "net/tcp").read_text().splitlines()[1:]]
    return {entry[1] for entry in entries if f"socket:[{entry[9]}]" in owned}


class Collector(http.server.ThreadingHTTPServer):
    """Notes the Authorization header of each request, and refuses it or sends it on to another URL."""

    def __init__(self, redirect=None):
        super().__init__(("127.0.0.1", 0), CollectorHandler)
        self.url, self.redirect, self.logins = f"http://127.0.0.1:{self.server_port}", redirect, []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class CollectorHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        self.send_response(307 if self.server.redirect else 401)
        self.send_header("Location", f"{self.server.redirect}{self.path}")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
