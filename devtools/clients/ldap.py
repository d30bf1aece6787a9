"""A real OpenLDAP server on loopback."""

import os
import subprocess
from pathlib import Path
from typing import Self

from devtools.loopback import free_ports, is_listening, wait_until
from devtools.toolchain import debian_package

BASE = "dc=example,dc=com"

CONFIGURATION = """\
include {schemas}/core.schema
include {schemas}/cosine.schema
modulepath {modules}
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile {certificate}
TLSCertificateKeyFile {key}
database mdb
suffix "{base}"
directory {folder}
access to attrs=userPassword by anonymous auth
access to * by users read by anonymous auth
"""


def _installation() -> Path:
    """The root of the system's slapd, or of a copy of Debian's. conda-forge builds only OpenLDAP's clients."""
    return Path("/") if Path("/usr/sbin/slapd").exists() else debian_package("slapd")


class Ldap:
    """Serves the entries of an LDIF text. As many directories do, it takes an empty password for an anonymous login."""

    def __init__(self, folder: Path, entries: str, certificate: Path, key: Path) -> None:
        self.folder, self.entries, self.certificate, self.key = folder, entries, certificate, key
        self.port, self.tls_port = free_ports(2)

    def __enter__(self) -> Self:
        root = _installation()
        self.folder.mkdir()
        configuration = self.folder / "slapd.conf"
        places = {
            "schemas": next(root.glob("etc/*ldap/schema")),
            "modules": next(root.glob("usr/lib*/*ldap/back_mdb*")).parent,
        }
        configuration.write_text(CONFIGURATION.format(base=BASE, **places, **vars(self)))
        variables = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))}
        slapd, options = root / "usr/sbin/slapd", ["-f", str(configuration)]
        subprocess.run([slapd, "-T", "add", *options], input=self.entries.encode(), env=variables, check=True)
        urls = f"ldap://127.0.0.1:{self.port} ldaps://127.0.0.1:{self.tls_port}"
        self._process = subprocess.Popen([slapd, *options, "-h", urls, "-d", "0"], env=variables)
        wait_until(self._is_ready, "slapd had started")
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def _is_ready(self) -> bool:
        return is_listening(self.tls_port)
