"""`get` and `utils.download`, against a server on loopback. It is also the proxy to all others."""

import gzip
import hashlib
import io
import os
import random
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pdesc
from helpers import BUILD, SAMPLES, names_in, run, snapshot, snippets
from helpers import pdesc as command
from pdesc.utils import download
from server import serving

SOURCE = SAMPLES / "paddle3.3"
NAME = "PP-OCRv5_mobile_det"
MODEL = {
    "inference.json": (SOURCE / "model.json").read_bytes(),
    "inference.pdiparams": (SOURCE / "model.pdiparams").read_bytes(),
    "inference.yml": b"Global: {}",
}
NOISE = random.Random(0).randbytes(300_000)


def tar(files, folder=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(folder + name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


ARCHIVE = tar(MODEL, f"{NAME}_infer/")


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with serving() as server:
        for name in (
            "PDESC_CACHE",
            "XDG_CACHE_HOME",
            "PADDLE_PDX_CACHE_HOME",
            "PADDLE_PDX_MODEL_SOURCE",
        ):
            monkeypatch.delenv(name, raising=False)
        settings = {"http_proxy": server.url, "https_proxy": server.url, "no_proxy": "127.0.0.1"}
        settings |= {"HOME": str(tmp_path), "PADDLE_PDX_HUGGING_FACE_ENDPOINT": server.url}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield server


def on_the_hub(server, files=MODEL):
    server.files |= {
        f"/PaddlePaddle/{NAME}/resolve/main/{name}": data for name, data in files.items()
    }


def served(server, content, path="/file.bin"):
    server.files[path] = content
    return server.url + path


@pytest.mark.parametrize("name", ["m.tar", "m.tar.gz", "m.pdparams"])
@pytest.mark.parametrize("fetch", [pdesc.get, lambda url: download.get_path_from_url(url, "root")])
def test_an_error_with_status_200_is_not_kept(server, name, fetch):
    url = served(server, b'{"error": "busy"}', f"/{name}")
    with pytest.raises(pdesc.DownloadError, match=f"{name}: the file is .*JSON"):
        fetch(url)
    served(server, ARCHIVE, f"/{name}")
    assert content_of(fetch(url)) == MODEL


def content_of(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize("typed", [NAME, NAME.lower(), f" {NAME}_infer.tar\n"])
def test_a_name_is_fetched_once(server, typed):
    on_the_hub(server)
    path = pdesc.get(typed)
    assert path == Path.home() / ".cache/pdesc/models" / NAME and content_of(path) == MODEL
    server.files.clear()
    assert pdesc.load(pdesc.get(typed)) == pdesc.load(SOURCE)
    assert names_in(path.parent) == [NAME]


def test_the_manuals_commands(server, with_the_package, monkeypatch):
    on_the_hub(server)
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    run("sh", "-ec", *snippets("docs/get.md", "bash"))
    assert Path("det.onnx").is_file() and content_of("det") == MODEL


def test_the_command(server, with_the_package):
    on_the_hub(server)
    result = command("get", NAME, "-o", "模型")
    assert (result.stdout, result.stderr, content_of("模型")) == ("模型\n", "", MODEL)
    command("get", NAME, "-o", "模型")
    Path("模型/inference.yml").write_text("mine")
    assert "(--force)" in command("get", NAME, "-o", "模型", status=2).stderr
    command("get", NAME, "-o", "模型", "--force")
    assert content_of("模型") == MODEL
    message = command("get", NAME[:-1], "--mirror", "Hugging-Face", status=2).stderr
    assert message.startswith("pdesc: error: ") and f"did you mean '{NAME}'" in message
    for option in (
        ["--mirror", "x"],
        ["--mirror", "http://["],
        ["--digest", "12"],
        ["--timeout", "0"],
        ["--retries", "-1"],
    ):
        assert command("get", NAME, *option, status=2).stderr.count("\n") == 1


def test_paddlex_has_it(server, monkeypatch):
    monkeypatch.setenv("PADDLE_PDX_CACHE_HOME", "theirs")
    theirs = Path(shutil.copytree(SOURCE, f"theirs/official_models/{NAME}"))
    assert pdesc.get(NAME) == theirs and server.requests == []
    (theirs / "model.pdiparams").write_bytes(MODEL["inference.pdiparams"][:99])
    on_the_hub(server)
    with pytest.warns(pdesc.ModelWarning, match="PaddleX's copy is not used"):
        assert content_of(pdesc.get(NAME)) == MODEL


def test_the_sources_are_tried_in_paddlexs_order(monkeypatch):
    def hosts():
        with pytest.raises(pdesc.DownloadError) as caught:
            pdesc.get(NAME)
        return [line.split("/")[2].partition(":")[0] for line in str(caught.value).splitlines()[1:]]

    usual = [
        "127.0.0.1",
        "git.aistudio.baidu.com",
        "modelscope.cn",
        "paddle-model-ecology.bj.bcebos.com",
    ]
    assert hosts() == usual
    monkeypatch.setenv("PADDLE_PDX_MODEL_SOURCE", "BOS")
    assert hosts() == [usual[3], *usual[:3]]


def test_a_source_that_cannot_be_reached_is_passed(server, monkeypatch):
    monkeypatch.setenv("PADDLE_PDX_MODEL_SOURCE", "modelscope")
    on_the_hub(server)
    assert content_of(pdesc.get(NAME)) == MODEL


def test_a_mirror_of_archives_with_a_digest(server):
    served(server, ARCHIVE, f"/mirror/{NAME}_infer.tar")
    mirror = f"{server.url}/mirror/"
    assert content_of(pdesc.get(NAME, mirror=mirror)) == MODEL
    assert (
        content_of(pdesc.get(NAME, mirror=mirror, digest=hashlib.md5(ARCHIVE).hexdigest())) == MODEL
    )
    with pytest.raises(pdesc.DownloadError, match="its md5 is"):
        pdesc.get(NAME, mirror=mirror, digest="0" * 32)


@pytest.mark.parametrize(
    "weights", [MODEL["inference.pdiparams"][:99], b"<html>Sign in</html>", None]
)
def test_a_model_that_is_not_whole_is_not_kept(server, weights):
    on_the_hub(server, MODEL | {"inference.pdiparams": weights})
    with pytest.raises(pdesc.DownloadError, match=r"inference\.pdiparams"):
        pdesc.get(NAME, "out", mirror="huggingface")
    assert not any(snapshot().values())
    on_the_hub(server)
    assert content_of(pdesc.get(NAME)) == MODEL


@pytest.mark.parametrize(
    ("content", "words"),
    [(ARCHIVE[:2000], "cut short"), (b"<html>", "HTML"), (b"", "empty")],
    ids=["cut", "page", "empty"],
)
def test_a_url_that_gives_something_else(server, content, words):
    with pytest.raises(pdesc.Error, match=f"^{server.url}/m.tar: .*{words}"):
        pdesc.get(served(server, content, "/m.tar"))
    assert content_of(pdesc.get(served(server, gzip.compress(ARCHIVE), "/m.tar"))) == MODEL


@pytest.mark.parametrize("form", ["{}", "SHA256:{}", "sha-256={}", "{}  file.bin\n"])
def test_a_digest_as_people_paste_it(server, form):
    url, digest = served(server, NOISE), hashlib.sha256(NOISE).hexdigest()
    assert pdesc.get(url, "out", digest=form.format(digest.upper())) == Path("out/file.bin")


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("is_encoded", [True, False])
def test_a_cut_is_found_without_a_length(server, has_ranges, is_encoded):
    server.has_lengths, server.has_ranges, server.faults = False, has_ranges, ["half"]
    server.more_headers = {"Content-Encoding": "gzip"} if is_encoded else {}
    url = served(server, gzip.compress(NOISE) if is_encoded else NOISE)
    with pytest.raises(pdesc.DownloadError):
        pdesc.get(url, retries=0)
    assert pdesc.get(url, retries=0).read_bytes() == NOISE


@pytest.mark.parametrize(
    "answer",
    [
        b'{"code": 404}',
        tar({"m/README": b"a"}),
        *(tar({name: MODEL[name]}) for name in list(MODEL)[:2]),
    ],
    ids=["json", "readme", "program", "weights"],
)
def test_a_name_must_give_a_model(server, answer):
    served(server, answer, f"/{NAME}_infer.tar")
    with pytest.raises(pdesc.DownloadError):
        pdesc.get(NAME, mirror=server.url)
    served(server, ARCHIVE, f"/{NAME}_infer.tar")
    path = pdesc.get(NAME, mirror=server.url)
    assert content_of(path) == MODEL
    with pytest.raises(pdesc.DownloadError, match="404"):
        pdesc.get(NAME, mirror=f"{server.url}/other")
    (path / "inference.pdiparams").unlink()
    with pytest.raises(pdesc.DamagedError, match="to fetch it again"):
        pdesc.get(NAME, mirror=server.url)


def test_another_models_folder_is_not_mixed(server):
    on_the_hub(server)
    Path("out").mkdir()
    Path("out/inference.pdmodel").write_text("mine")
    with pytest.raises(pdesc.RefusedError, match="another model's"):
        pdesc.get(NAME, "out", overwrite=True)
    assert pdesc.get(NAME, "~/new") == Path.home() / "new"


@pytest.mark.parametrize("has_tags", [True, False])
def test_a_broken_transfer_goes_on(server, has_tags):
    server.has_tags, server.faults = has_tags, ["half", 503, "half", "half"]
    assert pdesc.get(served(server, NOISE), retries=1).read_bytes() == NOISE
    starts = [int(asked[6:-1]) for _, asked in server.requests[1:]]
    assert starts == sorted(starts) and 140_000 < starts[0] <= 150_000 < 250_000 < starts[-1]


@pytest.mark.parametrize("has_tags", [True, False])
@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize(
    "later", [NOISE, NOISE[::-1], NOISE[:9999]], ids=["same", "other", "shorter"]
)
def test_a_later_call_goes_on_only_with_the_same_file(server, has_tags, has_ranges, later):
    server.has_tags, server.has_ranges, server.faults = has_tags, has_ranges, ["half"]
    with pytest.raises(pdesc.DownloadError, match="closed early"):
        pdesc.get(served(server, NOISE), retries=0)
    assert pdesc.get(served(server, later), retries=0).read_bytes() == later
    assert server.requests[1][1]


@pytest.mark.parametrize(
    ("fault", "words", "tries"),
    [(500, "500", 3), (403, "403", 1), (404, "404", 1), ("silence", "in time", 3)],
)
def test_only_what_may_pass_is_tried_again(server, fault, words, tries):
    server.faults = [fault] * 9
    url = served(server, NOISE, "/f?token=secret").replace("//", "//me:secret@")
    with pytest.raises(pdesc.DownloadError, match=words) as caught:
        pdesc.get(url, timeout=0.5, retries=2)
    assert len(server.requests) == tries and "secret" not in str(caught.value)


def test_proxies_and_redirects(server, monkeypatch):
    server.files = {"http://models.invalid/a": "/b", "http://models.invalid/b": NOISE}
    assert pdesc.get("http://models.invalid/a").read_bytes() == NOISE
    with serving() as other:
        other.files["http://models.invalid/c"] = b"other"
        assert pdesc.get("http://models.invalid/c", proxy=other.url).read_bytes() == b"other"


def test_progress(server, capsys):
    pdesc.get(served(server, NOISE), progress=True)
    assert "file.bin:   0%" in capsys.readouterr().err


def test_many_at_once(server):
    url = served(server, ARCHIVE)
    with ThreadPoolExecutor(6) as pool:
        assert [content_of(path) for path in pool.map(pdesc.get, [url] * 6)] == [MODEL] * 6
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("files", "path", "made"),
    [
        (
            {"ppocr_v2.0_cls/a.pdmodel": b"a", "._ppocr_v2.0_cls": b"b"},
            "ppocr_v2.0_cls",
            ["ppocr_v2.0_cls/a.pdmodel"],
        ),
        ({"only": b"a"}, "only", ["only"]),
        (
            {"a": b"a", "../../b": b"b", "/c/d": b"c"},
            "flat.tar",
            ["flat.tar/a", "flat.tar/b", "flat.tar/c/d"],
        ),
    ],
)
def test_where_an_archive_is_unpacked(server, files, path, made):
    url = served(server, gzip.compress(tar(files)), "/flat.tar.gz?x=1")
    assert download.get_path_from_url(url, "a/root") == f"a/root/{path}"
    found = {name for name, content in snapshot().items() if content and "/." not in name}
    assert found == {f"a/root/{name}" for name in [*made, "flat.tar.gz"]}
    assert download.get_path_from_url(url, "a/root", decompress=False) == "a/root/flat.tar.gz"
    assert len(server.requests) == 1


def test_unpacking_follows_no_link(server):
    for name in ("root", "elsewhere"):
        Path(name).mkdir()
    Path("root/m").symlink_to("../elsewhere")
    with pytest.raises(pdesc.RefusedError, match="would not be inside"):
        download.get_path_from_url(served(server, tar(MODEL, "m/")), "root")
    assert names_in("elsewhere") == []


def test_paddles_defects_are_absent(server):
    first, second = served(server, b"one", "/a/w.pdparams"), served(server, b"two", "/b/w.pdparams")
    with pytest.raises(RuntimeError, match="its md5 is"):
        download.get_path_from_url(first, "root", "0" * 32)
    assert names_in("root") == []
    paths = [
        download.get_path_from_url(url, "root", method="wget") for url in (first, second, first)
    ]
    assert [Path(path).read_bytes() for path in paths] == [b"one", b"two", b"one"]
    served(server, b"new", "/a/w.pdparams")
    assert Path(download.get_path_from_url(first, "root", check_exist=False)).read_bytes() == b"new"
    path = download.get_weights_path_from_url(second, hashlib.md5(b"two").hexdigest().upper())
    assert Path(path) == Path.home() / ".cache/paddle/hapi/weights/w.pdparams"
    assert (
        download.get_path_from_url(served(server, gzip.compress(NOISE), "/x.gz"), "root")
        == "root/x.gz"
    )
    with pytest.raises(AssertionError):
        download.get_path_from_url("file:///etc/hostname", "root")


@pytest.mark.parametrize("first", [b"<html>Sign in</html>", ARCHIVE[:2000]], ids=["page", "cut"])
def test_paddles_function_keeps_no_failed_download(server, first):
    with pytest.raises(pdesc.DownloadError):
        download.get_path_from_url(served(server, first), "root")
    assert content_of(download.get_path_from_url(served(server, ARCHIVE), "root")) == MODEL


def test_unpacking_replaces_no_other_archives_files_and_no_edit(server):
    urls = [served(server, tar({"m/w": name.encode()}), f"/{name}.tar") for name in "ab"]
    first, second = (Path(download.get_path_from_url(url, "root")) for url in urls)
    assert (content_of(first), content_of(second)) == ({"w": b"a"}, {"w": b"b"})
    (first / "w").write_text("mine")
    assert [Path(download.get_path_from_url(url, "root"), "w").read_text() for url in urls] == [
        "mine",
        "b",
    ]
