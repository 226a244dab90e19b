import errno
import fcntl
import hashlib
import os
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gravity_sr.catalog import Catalog, download
from gravity_sr.catalog import cache as cache_module
from gravity_sr.errors import GravityError

DATA = b"100 -47 12.5\n" * 1000
SHA256 = hashlib.sha256(DATA).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Answers each request with the next of the server's planned replies."""

    def do_GET(self):
        reply = self.server.replies.pop(0)
        body = {"page": b"<!DOCTYPE html>Sign in", "other": DATA[::-1]}.get(reply, DATA)
        self.send_response(reply if isinstance(reply, int) else 200)
        if reply != "no size":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:500] if reply in ("cut", "no size") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAVITY_SR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    return tmp_path / "cache"


@pytest.fixture
def serve(save):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def serve(replies, sha256="", file="leg.xyz"):
        server.replies = replies
        url = f"http://127.0.0.1:{server.server_port}/{file}"
        text = f"Leg:\n  Kind: Ships\n  url: {url}\n  sha256: {sha256}\n"
        return Catalog.load([save(text, "own.yaml")])

    yield serve
    server.shutdown()
    server.server_close()


def test_built_in_entries_have_their_credit():
    sources = Catalog.load()
    assert all(entry.citation and entry.terms for entry in sources)
    kinds = [sources[name].kind for name in ("SSV32.1", "ssv33.1", "Swot", "egm2008", "MGL1305")]
    assert kinds == ["satellite"] * 3 + ["reference", "ships"]
    with pytest.raises(GravityError, match=r"try ssv32\.1"):
        sources["ssv32"]


def test_a_download_is_retried_and_then_cached(serve):
    replies = [503, "cut", "whole", "other"]
    sources = serve(replies, SHA256.upper())
    path = sources.fetch("LEG")
    assert (path.name, path.read_bytes()) == ("leg.xyz", DATA)
    assert sources.fetch("leg") == path
    assert replies == ["other"]
    path.write_bytes(DATA[:99])
    with pytest.raises(GravityError, match="does not match"):
        sources.fetch("leg")


@pytest.mark.parametrize(
    ("replies", "sha256", "cause"),
    [
        (["cut"] * 3, "", "cut off"),
        (["no size"] * 3, "", "no size"),
        (["page"] * 3, "", "web page"),
        (["other"] * 3, SHA256, "checksum"),
        ([404], "", "404"),
    ],
)
def test_a_bad_download_leaves_no_file(serve, cache, replies, sha256, cause):
    with pytest.raises(GravityError, match=f"leg: could not download .*{cause}.*save it as"):
        serve(replies, sha256).fetch("leg")
    assert not replies
    assert [p for p in cache.rglob("*") if p.is_file() and p.stat().st_size] == []


@pytest.mark.parametrize("code", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_cache_can_be_shared_with_or_without_locks(serve, cache, monkeypatch, code):
    def no_locks(*_):
        raise OSError(code, os.strerror(code))

    if code:
        monkeypatch.setattr(fcntl, "flock", no_locks)
    before = os.umask(0o002)
    try:
        assert serve(["whole"], SHA256).fetch("leg").read_bytes() == DATA
    finally:
        os.umask(before)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in cache.rglob("*")}
    assert modes == {(True, 0o775), (False, 0o664)}


def test_a_cache_that_cannot_be_written_to_still_serves(serve, cache):
    sources = serve([], SHA256)
    sources.location("leg").parent.mkdir(parents=True)
    sources.location("leg").write_bytes(DATA)
    (cache / "sha256").touch()
    assert sources.fetch("leg").read_bytes() == DATA


def test_a_changed_address_is_downloaded_again(serve):
    assert serve(["whole"], file="1/leg.xyz").fetch("leg").read_bytes() == DATA
    assert serve(["other"], file="2/leg.xyz").fetch("leg").read_bytes() == DATA[::-1]


def test_a_source_without_an_address_says_where_to_put_it(save, cache):
    with pytest.raises(GravityError, match="no direct address") as caught:
        Catalog.load().fetch("mgl1305")
    assert str(cache / "mgl1305") in str(caught.value)
    save(DATA, "cache/mgl1305/track.xyz")
    assert Catalog.load().fetch("mgl1305") == cache / "mgl1305"


def test_own_entries_replace_built_in_ones(save):
    grid = save(DATA, "own/grids/v32.nc")
    text = "\ufeffSSV32.1:\r\n  kind: satellite\r\n  path: grids/v32.nc\r\n"
    text += "32.10:\r\n  kind: ships\r\n  obtain: no"
    sources = Catalog.load([save(text, "own/catalog.yaml")])
    assert sources.fetch("ssv32.1") == grid
    assert sources["32.10"].obtain == "no"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:\n  kind: ships\n  ulr: x", "ulr"),
        ("a:\n  kind: ships", "one of url, path and obtain"),
        ("a:\n  kind: ships\n  path: x\nA:\n  kind: ships", "line 4: a is given twice"),
        ("a/b:\n  kind: ships\n  path: x", "only letters"),
        ("a:\n\tkind: ships", "line 2"),
        ("- a", "maps each name"),
    ],
)
def test_a_faulty_catalog_is_named(save, text, cause):
    with pytest.raises(GravityError, match=rf"own\.yaml: .*{cause}"):
        Catalog.load([save(text, "own.yaml")])


def test_addresses_are_tried_in_turn_and_each_failure_is_named(serve, save):
    def mirrored(replies):
        (url,) = serve(replies)["leg"].url
        return Catalog.load([save(f"leg: {{kind: ships, url: [{url}/a, {url}/b]}}", "two.yaml")])

    with pytest.raises(GravityError, match=r"/a: 404.*; nor .*/b: the server sent a web page"):
        mirrored([404, "page", "page", "page"]).fetch("leg")
    assert mirrored([404, "whole"]).fetch("leg").read_bytes() == DATA


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_an_untrusted_certificate_is_named_and_the_next_address_is_tried(serve, save, tmp_path):
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    command = ["openssl", *words.split(), "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    (good,) = serve(["whole"])["leg"].url
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        bad = f"https://127.0.0.1:{server.server_port}/leg.xyz"
        text = f"a: {{kind: ships, url: {bad}}}\nb: {{kind: ships, url: [{bad}, {good}]}}"
        sources = Catalog.load([save(text, "tls.yaml")])
        with pytest.raises(GravityError, match=r"TLS certificate was not accepted \(self.signed"):
            sources.fetch("a")
        assert sources.fetch("b").read_bytes() == DATA
        server.shutdown()


def test_a_large_file_is_hashed_again_only_when_it_changes(save, monkeypatch):
    monkeypatch.setattr(cache_module, "REMEMBERED_BYTES", 1000)
    monkeypatch.setattr(cache_module, "SETTLED_SECONDS", 0)
    path = save(DATA)
    assert cache_module.remembered_sha256(path) == SHA256
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        assert cache_module.remembered_sha256(path) == SHA256
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # As `cp -p` would replace it.
        path.write_bytes(DATA[::-1])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache_module.remembered_sha256(path) == hashlib.sha256(DATA[::-1]).hexdigest()
