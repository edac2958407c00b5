"""An endpoint that never stops sending is cut off, and named."""

import json
import socket
import threading
import zlib
from contextlib import contextmanager, suppress

import pytest
from support.scripted import code, plan

from sagecode.llm import reply_size
from sagecode.llm.api_failures import classify
from sagecode.llm.transport import Transport
from sagecode.state.call import Message


@contextmanager
def endless(status, headers, next_piece):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def send():
            with server.accept()[0] as client, suppress(OSError):
                client.sendall(f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode())
                while True:
                    client.sendall(next_piece())

        threading.Thread(target=send, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/v1"


def event(content):
    chunk = {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": content}}]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_an_endless_body_ends_the_run_with_its_cause(sage, status, encoding):
    packer = zlib.compressobj(1, wbits=31)

    def piece():
        text = b"x" * 2**20
        return text if encoding == "identity" else packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH)

    with endless(status, f"Content-Type: application/json\r\nContent-Encoding: {encoding}", piece) as url:
        ran = sage("run", "Go", "--base-url", url, "--model", "m")
    assert ran.code == 3
    assert "a reply of over 48 MB" in ran.err


@pytest.mark.parametrize(("content", "bound"), [("x" * 20_000, "1,000,000 characters"), ("", "200 chunks")], ids=len)
def test_an_endless_stream_is_cut_off(monkeypatch, content, bound):
    monkeypatch.setattr(reply_size, "_MOST_CHUNKS", 200)
    with endless(200, "Content-Type: text/event-stream", lambda: event(content)) as url:
        transport = Transport(url, None, 60)
        with pytest.raises(reply_size.ReplyTooLong) as raised:
            transport.send("m", "coder", [Message(role="user", content="Go")], {}, lambda text: None)
        transport.close()
    assert f"a reply of over {bound}" in classify(raised.value, url, "m", 60).sentence


def test_a_huge_whole_reply_is_refused(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("print(1)\n" * 200_000))
    ran = sage("run", "Go", "--without", "tests")
    assert ran.code == 3
    assert "a reply of over 1,000,000 characters" in ran.err
