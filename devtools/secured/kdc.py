"""A real MIT Kerberos KDC on loopback."""

import os
import subprocess
from pathlib import Path
from typing import Self

from devtools.loopback import free_ports, is_listening, wait_until

REALM = "EXAMPLE.COM"

CONFIGURATION = """\
[libdefaults]
default_realm = {realm}
default_ccache_name = FILE:{folder}/no-tickets
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
clockskew = 2

[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
  max_renewable_life = 1d
}}

[logging]
kdc = FILE:{folder}/kdc.log
"""


class Kdc:
    """Its files lie in `folder`. It allows clocks to differ by only two seconds, so that short tickets do expire."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        [self.port] = free_ports(1)
        self.configuration = folder / "krb5.conf"

    def __enter__(self) -> Self:
        self.configuration.write_text(CONFIGURATION.format(realm=REALM, folder=self.folder, port=self.port))
        self.run("kdb5_util", "create", "-s", "-P", "master")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._process = subprocess.Popen(["krb5kdc", "-n"], env=self._environment(), stderr=subprocess.DEVNULL)
        wait_until(self._is_ready, "the KDC had started")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def run(self, *command: str | Path) -> None:
        subprocess.run(command, env=self._environment(), check=True, capture_output=True)

    def add(self, principal: str, password: str, life: str = "1h") -> Path:
        """Returns the principal's keytab."""
        keytab = self.folder / f"{principal.replace('/', '-')}.keytab"
        self.run("kadmin.local", "addprinc", "-pw", password, "-maxlife", life, "+requires_preauth", principal)
        self.run("kadmin.local", "ktadd", "-norandkey", "-k", keytab, principal)
        return keytab

    def logins(self, principal: str) -> int:
        """How many tickets it has given a principal for its key."""
        lines = (self.folder / "kdc.log").read_text().splitlines()
        return sum("AS_REQ" in line and "ISSUE" in line and f" {principal}@" in line for line in lines)

    def _environment(self) -> dict[str, str]:
        return {**os.environ, "KRB5_CONFIG": str(self.configuration), "KRB5_KDC_PROFILE": str(self.configuration)}

    def _is_ready(self) -> bool:
        return is_listening(self.port)
