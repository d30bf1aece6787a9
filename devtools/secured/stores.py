"""Certificates and keys in each format, made by OpenSSL and by Java's keytool."""

import subprocess
from pathlib import Path


def make_stores(folder: Path, password: str, key_password: str) -> None:
    """`ca` signs `broker` for localhost, `directory` for 127.0.0.1, `node` for both, and `alice`.

    `stranger` signs itself.
    """

    def run(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    def certify(name: str, options: str = "") -> None:
        run(f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {options}")
        run(f"openssl pkcs12 -export -in {name}.pem -inkey {name}.key -name {name} -out {name}.p12 {protected}")

    protected = f"-passout pass:{password}"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false"
    certify("ca")
    certify("stranger")
    certify("broker", f"{signed} -addext subjectAltName=DNS:localhost")
    certify("directory", f"{signed} -addext subjectAltName=IP:127.0.0.1")
    certify("node", f"{signed} -addext subjectAltName=DNS:localhost,IP:127.0.0.1")
    certify("alice", signed)
    run(f"openssl pkcs8 -topk8 -in alice.key -out alice-encrypted.key -passout pass:{key_password}")
    run(f"openssl pkcs12 -export -legacy -in alice.pem -inkey alice.key -out alice-rc2.p12 {protected}")

    for kind, suffix in ("JKS", "jks"), ("PKCS12", "p12"):
        store = f"-keystore truststore.{suffix} -storetype {kind} -storepass {password}"
        run(f"keytool -importcert -noprompt -alias ca -file ca.pem {store}")
    run(
        f"keytool -importkeystore -srckeystore alice.p12 -srcstorepass {password} -srcalias alice "
        f"-destkeystore alice.jks -deststoretype JKS -deststorepass {password} -destkeypass {key_password}"
    )
