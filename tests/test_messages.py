import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.messages import decode, decode_map, encode, envelope


def test_a_message_is_a_topic_and_a_flat_map():
    message = envelope("reading", "cabin", 5.0, {"status": "none"})
    topic, body = encode(message)
    assert topic == b"reading"
    assert msgpack.unpackb(body) == {"v": 1, "instrument": "cabin", "time": 5.0, "status": "none"}
    assert decode([topic, body]) == message


@given(st.binary(max_size=40))
def test_any_bytes_are_a_map_or_a_value_error(raw):
    try:
        assert isinstance(decode_map(raw), dict)
    except ValueError as error:
        assert "message" in str(error)


def test_a_newer_version_is_refused_by_name():
    with pytest.raises(ValueError, match="version 2"):
        decode_map(msgpack.packb({"v": 2}))
