"""One HTTP request, bounded in time and size. Redirects are not followed, so a key goes to no other host."""

import math
import re
import ssl
import time
import urllib.request
from collections.abc import Mapping
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from decided.core import limits
from decided.core.times import as_utc
from decided.core.version import __version__

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class UnreachableError(Exception):
    """The request failed, or the response did not arrive in full."""


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes

    def retry_after(self) -> int | None:
        """The seconds that `Retry-After` asks for, as a number or as a date, up to a day."""
        written = self.headers.get("retry-after", "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", written):
            seconds = float(written)
        else:
            try:
                seconds = as_utc(parsedate_to_datetime(written)).timestamp() - time.time()
            except (ValueError, OverflowError):
                return None
        return math.ceil(min(max(seconds, 0), limits.RETRY_AFTER_SECONDS))


def request(
    url: str, headers: Mapping[str, str], seconds: float, data: bytes | None = None, method: str | None = None
) -> Response:
    """Send the request, and return the response whatever its status."""
    deadline, body = time.monotonic() + seconds, bytearray()
    try:
        local = urlsplit(url).hostname in LOOPBACK
        opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if local else None))
        # Cloudflare refuses urllib's default User-Agent.
        opener.addheaders = [("User-Agent", f"decided/{__version__}")]
        with opener.open(
            urllib.request.Request(url, data, dict(headers), method=method), timeout=seconds
        ) as response:
            while chunk := response.read1(1 << 16):
                body += chunk
                if len(body) > limits.RESPONSE_BYTES or time.monotonic() > deadline:
                    raise TimeoutError("its reply did not end")
            return Response(response.status, response.headers, bytes(body))
    except ValueError:  # The error's text is left out, since it may quote a header that holds a key.
        raise UnreachableError("its address or its key is malformed") from None
    except (OSError, HTTPException) as error:
        raise UnreachableError(_cause(getattr(error, "reason", error))) from None


def _cause(reason: object) -> str:
    if isinstance(reason, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted: {reason.verify_message.rstrip('.')}. If your organisation "
            "signs its own certificates, set SSL_CERT_FILE to a file that includes its authority"
        )
    return str(reason)


class _NoRedirects(urllib.request.HTTPErrorProcessor):
    def http_response(self, request: Any, response: Any) -> Any:
        return response

    https_response = http_response
