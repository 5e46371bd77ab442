"""Data as the page holds it. Base64 cannot close a tag, whatever an issue or a tool said."""

import base64
import zlib

import orjson


def packed(value: object) -> str:
    """Read back by web/data.js."""
    return base64.b64encode(zlib.compress(orjson.dumps(value), 5)).decode()
