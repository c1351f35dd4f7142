"""The one decoder of text. It rests on `json.detect_encoding`, whose behaviour these tests pin."""

import pytest

from eunoe.text import encoding


@pytest.mark.parametrize("text", ["", "a", "ab", "café 密 😀\r\n"])
@pytest.mark.parametrize(
    ("mark", "codec"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_text_is_read_without_its_mark_and_written_as_it_was_saved(text, mark, codec):
    saved = (mark + text).encode(codec)
    assert encoding.decode(saved) == text
    assert encoding.encode("thé", like=saved) == f"{mark}thé".encode(codec)


@pytest.mark.parametrize(
    "saved", [b"#\0 key = abcd", b"\0\1\2\3", b"a\0", "text".encode("utf-16-le"), "a".encode("utf-32")]
)
def test_no_encoding_is_guessed_from_nul_bytes(saved):
    assert "\0" in encoding.decode(saved)


def test_a_legacy_encoding_is_an_error():
    with pytest.raises(UnicodeDecodeError):
        encoding.decode("café".encode("cp1252"))
