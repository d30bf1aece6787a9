"""One broker with a listener for each protocol, and ACLs."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka.admin._scram import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from devtools.broker import Kafka
from devtools.loopback import free_ports
from devtools.secured.kdc import REALM, Kdc
from devtools.secured.stores import make_stores
from devtools.secured.tokens import AUDIENCE, TokenServer

# Every secret holds the marker, so that a test can look for all of them at once.
MARKER = "Zq7marker"
PASSWORD = f"alice-{MARKER}"
STORE_PASSWORD = f"store-{MARKER}"
KEY_PASSWORD = f"key-{MARKER}"

# MUTUAL is SSL, and demands a certificate.
PROTOCOLS = {"SSL": "SSL", "MUTUAL": "SSL", "SASL_PLAINTEXT": "SASL_PLAINTEXT", "SASL_SSL": "SASL_SSL"}
MODULES = "org.apache.kafka.common.security"


@dataclass(frozen=True)
class Secured:
    """`kafka.servers` stays open to all. The user `alice` has PASSWORD in every mechanism."""

    kafka: Kafka
    kdc: Kdc
    tokens: TokenServer
    # Holds the stores and the keytabs.
    folder: Path
    # By listener.
    servers: Mapping[str, str]


def _login_settings(keytab: Path, tokens: TokenServer) -> dict[str, str]:
    both = {
        "plain.sasl.jaas.config": f'{MODULES}.plain.PlainLoginModule required user_alice="{PASSWORD}";',
        "scram-sha-256.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
        "gssapi.sasl.jaas.config": "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true "
        f'storeKey=true isInitiator=false keyTab="{keytab}" principal="kafka/localhost@{REALM}";',
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,GSSAPI",
    }
    with_tls = {
        **both,
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI,OAUTHBEARER",
        "scram-sha-512.sasl.jaas.config": both["scram-sha-256.sasl.jaas.config"],
        "oauthbearer.sasl.jaas.config": f"{MODULES}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
        "oauthbearer.sasl.server.callback.handler.class": f"{MODULES}.oauthbearer.OAuthBearerValidatorCallbackHandler",
    }
    return {
        **{f"listener.name.sasl_plaintext.{key}": value for key, value in both.items()},
        **{f"listener.name.sasl_ssl.{key}": value for key, value in with_tls.items()},
        "sasl.kerberos.service.name": "kafka",
        "sasl.oauthbearer.jwks.endpoint.url": tokens.url,
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "sasl.oauthbearer.expected.issuer": tokens.url,
    }


@contextmanager
def secured_kafka(settings: Mapping[str, str] | None = None) -> Iterator[Secured]:
    with (
        tempfile.TemporaryDirectory(prefix="dipper-secured-") as name,
        Kdc(folder := Path(name)) as kdc,
        TokenServer("alice", PASSWORD) as tokens,
    ):
        make_stores(folder, STORE_PASSWORD, KEY_PASSWORD)
        kdc.add("alice", PASSWORD)
        ports = dict(zip(PROTOCOLS, free_ports(len(PROTOCOLS)), strict=True))
        security = {
            **_login_settings(kdc.add("kafka/localhost", "broker"), tokens),
            "ssl.keystore.location": str(folder / "broker.p12"),
            "ssl.keystore.password": STORE_PASSWORD,
            "ssl.truststore.location": str(folder / "truststore.jks"),
            "listener.name.mutual.ssl.client.auth": "required",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        kafka = Kafka(settings={**security, **(settings or {})})
        kafka.listeners = {listener: (protocol, ports[listener]) for listener, protocol in PROTOCOLS.items()}
        kafka.java_options = [
            f"-Djava.security.krb5.conf={kdc.configuration}",
            f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={tokens.url}",
        ]
        with kafka:
            for mechanism in ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512:
                user = UserScramCredentialUpsertion("alice", ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
                kafka.admin.alter_user_scram_credentials([user])["alice"].result()
            yield Secured(kafka, kdc, tokens, folder, {key: f"localhost:{port}" for key, port in ports.items()})
