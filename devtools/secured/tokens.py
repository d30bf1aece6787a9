"""A stand-in for an OIDC provider: it gives signed tokens for one client's credentials."""

import base64
import http.server
import json
import threading
import time
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

AUDIENCE = "kafka"


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class TokenServer(http.server.ThreadingHTTPServer):
    def __init__(self, client: str, secret: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client = client
        self.authorization = "Basic " + base64.b64encode(f"{client}:{secret}".encode()).decode()
        self._key = rsa.generate_private_key(65537, 2048)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def keys(self) -> dict[str, Any]:
        modulus = _encoded(self._key.public_key().public_numbers().n.to_bytes(256))
        return {"keys": [{"kty": "RSA", "kid": "only", "alg": "RS256", "e": "AQAB", "n": modulus}]}

    def token(self) -> dict[str, Any]:
        now = int(time.time())
        claims = {"sub": self.client, "iss": self.url, "aud": AUDIENCE, "iat": now, "exp": now + 3600}
        text = ".".join(_encoded(json.dumps(part).encode()) for part in ({"alg": "RS256", "kid": "only"}, claims))
        signature = self._key.sign(text.encode(), padding.PKCS1v15(), hashes.SHA256())
        return {"access_token": f"{text}.{_encoded(signature)}", "token_type": "Bearer"}


class _Handler(http.server.BaseHTTPRequestHandler):
    server: TokenServer

    def do_GET(self) -> None:
        self._answer(200, self.server.keys())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] == self.server.authorization:
            self._answer(200, self.server.token())
        else:
            self._answer(401, {"error": "invalid_client"})

    def log_message(self, *_: object) -> None:
        pass

    def _answer(self, status: int, content: dict[str, Any]) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
