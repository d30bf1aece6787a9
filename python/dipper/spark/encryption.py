"""Whether Spark encrypts what its driver sends to its workers."""

import re
from collections.abc import Mapping

UNENCRYPTED = (
    "the query would send a password, a key or a ticket to Spark's workers unencrypted",
    "set spark.authenticate and spark.network.crypto.enabled to true; a standalone cluster also needs its "
    "spark.authenticate.secret",
)


def protects_tasks(settings: Mapping[str, str]) -> bool:
    def is_on(key: str) -> bool:
        return settings.get(f"spark.{key}", "").strip().lower() == "true"

    is_local = re.fullmatch(r"local(\[.*\])?", settings["spark.master"]) is not None
    by_secret = is_on("network.crypto.enabled") or is_on("authenticate.enableSaslEncryption")
    return is_local or is_on("ssl.rpc.enabled") or (is_on("authenticate") and by_secret)
