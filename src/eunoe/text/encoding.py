"""Bytes to text and back, for files that people save: UTF-8, or UTF-16 with a byte-order mark. Nothing is guessed."""

import codecs
import json


def detect(data: bytes) -> str:
    """Return the codec that the byte-order mark names: "utf-8-sig" or "utf-16", or "utf-8" if there is no mark."""
    return json.detect_encoding(data[:3].ljust(3))  # in two bytes or four, it would take a NUL for a sign of UTF-16


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, or UTF-16 with a byte-order mark, dropping the mark. By default, bad bytes raise an error."""
    return data.decode(detect(data), errors)


def encode(text: str, like: bytes = b"") -> bytes:
    """Encode text as `like` is encoded, with the same byte-order mark."""
    if like.startswith(codecs.BOM_UTF16_BE):  # the codec "utf-16" would write this machine's byte order
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(detect(like))


def detect_newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"


def to_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
