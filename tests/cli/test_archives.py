"""Archives as MODEL."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile
from pathlib import Path

import pytest

import pdesc as api
from helpers import CASES, SAMPLES, names_in, pdesc, pdesc_json, refused, run, snapshot, weights_of

SOURCE = SAMPLES / "paddle2.6"
NAMES = ["model.pdiparams", "model.pdiparams.info", "model.pdmodel"]
APPLE = b"\x00\x05\x16\x07" + bytes(80)


def model_in(folder):
    return {f"{folder}{name}": (SOURCE / name).read_bytes() for name in NAMES}


def pack(kind, files, path="m.bin"):
    """A value is the content, or a link as a tar type and a target."""
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path
    form = tarfile.GNU_FORMAT if kind == "gnu" else tarfile.PAX_FORMAT
    with tarfile.open(path, "w:gz" if kind == "gzip" else "w", format=form) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                entry.type, entry.linkname = content
                content = b""
            entry.size = len(content)
            entry.pax_headers = {"LIBARCHIVE.xattr.com.apple.quarantine": "MDA4MQ"}
            archive.addfile(entry, io.BytesIO(content))
    return path


KINDS = pytest.mark.parametrize("kind", ["pax", "gnu", "gzip", "zip"])


@KINDS
@pytest.mark.parametrize(
    "folder", ["", "./", "ch_v2.0_infer/", "a/b/c/", "模型 é/", "x" * 200 + "/"]
)
def test_the_model_is_the_same_as_unpacked(kind, folder):
    junk = {f"{folder}._model.pdmodel": APPLE, f"__MACOSX/{folder}model.pdmodel": APPLE}
    path = pack(kind, junk | model_in(folder) | {f"{folder}inference.yml": b"a: 1"})
    pdesc("convert", path, "-o", "out/", env={"LC_ALL": "C"})
    assert snapshot("out") == model_in("out/") | {"out/inference.yml": b"a: 1"}
    assert pdesc_json("inspect", path)["path"] == str(Path(path, folder, "model.pdmodel"))


@KINDS
def test_each_kind_of_command(kind):
    path = pack(kind, model_in("m/"))
    pdesc("check", path)
    pdesc("draw", path, "-o", "m.dot")
    assert "no differences" in pdesc("diff", path, SOURCE).stdout
    assert weights_of(path) == weights_of(SOURCE)
    for source, output in ((path, "a.onnx"), (SOURCE, "b.onnx")):
        pdesc("convert", source, "-o", output)
    pdesc(
        "paddle2onnx",
        "-m",
        f"{path}/m",
        "-mf",
        "model.pdmodel",
        "-pf",
        "model.pdiparams",
        "-s",
        "c.onnx",
    )
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()
    held = [api.load(path), api.load(path, mapped=True)]
    Path(path).unlink()
    assert held == [api.load(SOURCE)] * 2


@KINDS
def test_several_models_are_listed_and_one_is_chosen(kind):
    split = {
        f"all/rec/deep/{file.name}": file.read_bytes()
        for file in (CASES / "vocabulary-beside-weights").iterdir()
    }
    path = pack(kind, model_in("all/det/") | split)
    assert (
        "2 programs, 'm.bin/all/det/model.pdmodel' and 'm.bin/all/rec/deep/__model__'"
        in refused("inspect", path)
    )
    for choice in ("all/det", "all/det/", "all/det/model", "all/det/model.pdmodel"):
        assert weights_of(f"{path}/{choice}") == weights_of(SOURCE)
    assert "one file each" in pdesc("inspect", f"{path}/all/rec").stdout
    assert "no such file" in refused("inspect", f"{path}/all/cls")
    pdesc("diff", SOURCE, SOURCE, "--params", f"{path}/all/det/model.pdiparams")


def test_a_folder_of_archives():
    Path("downloads").mkdir()
    pack("pax", model_in("m/"), "downloads/det.tar")
    assert pdesc_json("inspect", "downloads")["path"] == "downloads/det.tar/m/model.pdmodel"
    pack("zip", model_in("m/"), "downloads/rec.zip")
    assert "2 archives" in refused("inspect", "downloads")


def test_checkpoints_and_lite_models_in_archives():
    trained = {
        f"train/best.{ending}": (SOURCE / f"model.{ending}").read_bytes()
        for ending in ("pdparams", "pdopt")
    }
    path = pack("gzip", trained)
    assert pdesc_json("inspect", path)["path"] == "m.bin/train/best.pdparams"
    assert "imported 7 of 7" in pdesc("weights", "import", SOURCE, path, "-o", "out/").stdout
    path = pack("zip", {"a/m.nb": (SAMPLES / "lite/arm.nb").read_bytes()})
    assert pdesc_json("inspect", path)["devices"] == ["arm"]
    assert "the archive holds no Paddle program" in refused(
        "inspect", pack("zip", {"a/b.txt": b"b"})
    )


def test_one_file_in_gzip():
    Path("model.pdmodel.gz").write_bytes(gzip.compress((SOURCE / "model.pdmodel").read_bytes()))
    pdesc("diff", "model.pdmodel.gz", SOURCE, "--params", SOURCE / "model.pdiparams")


@pytest.mark.parametrize("kind", ["pax", "gzip"])
def test_a_link_leads_only_to_another_entry(kind):
    files = model_in("m/")
    shared = {"shared": files.pop("m/model.pdiparams")}
    for link in ((tarfile.SYMTYPE, "../shared"), (tarfile.LNKTYPE, "shared")):
        assert weights_of(pack(kind, shared | files | {"m/model.pdiparams": link})) == weights_of(
            SOURCE
        )
    for target in (str(SOURCE / "model.pdiparams"), "model.pdiparams"):
        path = pack(kind, files | {"m/model.pdiparams": (tarfile.SYMTYPE, target)})
        assert pdesc_json("inspect", path)["weights"]["state"] == "absent"


def test_a_sparse_entry():
    b = api.Builder()
    b.finish(b.input("x", [1]) + b.parameter("w", [0.0] * 99_999 + [2.0])).save("m/")
    run("fallocate", "--dig-holes", "m/inference.pdiparams", status=(0, 1))
    run("tar", "--sparse", "--hole-detection=raw", "-cf", "m.tar", "m")
    assert weights_of("m.tar") == weights_of("m")


@KINDS
def test_no_entry_is_written_anywhere(kind, tmp_path):
    Path("work/spool").mkdir(parents=True)
    outside = {"../up": b"x", "a/../../../up": b"x", str(tmp_path / "absolute"): b"x"}
    pack(kind, outside | model_in("../m/"), "work/m.bin")
    before = snapshot()
    assert "7 tensors" in pdesc("inspect", "m.bin", cwd="work", env={"TMPDIR": "spool"}).stdout
    assert snapshot() == before


@KINDS
def test_an_archive_that_is_cut_short(kind):
    path = Path(pack(kind, model_in("m/")))
    whole = path.read_bytes()
    for size in (600, len(whole.rstrip(b"\0")) - 5):
        path.write_bytes(whole[:size])
        assert "archive that is damaged or cut short" in refused("convert", path, "-o", "out/")


@pytest.mark.parametrize("kind", ["gzip", "zip"])
def test_one_wrong_bit_in_the_data_is_found(kind):
    noise = random.Random(0).randbytes(1 << 20)
    content = bytearray(Path(pack(kind, model_in("m/") | {"m/noise": noise})).read_bytes())
    content[content.index(noise[500_000:500_016])] ^= 1
    Path("m.bin").write_bytes(content)
    assert "damaged" in refused("inspect", "m.bin")


def test_an_archive_past_a_limit_is_refused_unread():
    entry = tarfile.TarInfo("m/model.pdiparams")
    for size, limit in ((3 << 30, "1.0 GiB and 100 times its own size"), (1 << 40, "32.0 GiB")):
        entry.size = size
        Path("m.bin").write_bytes(gzip.compress(entry.tobuf() + bytes(1 << 20)))
        assert f"unpacks past the limit of {limit}" in refused("inspect", "m.bin")
    for kind in ("pax", "gzip", "zip"):
        for limits in (api.Limits(max_unpacked_bytes=5000), api.Limits(max_archive_entries=2)):
            with pytest.raises(api.LimitError, match="past the limit"):
                api.load(pack(kind, model_in("m/")), limits=limits)


def test_a_plain_tar_needs_no_temporary_folder():
    environment = {**os.environ, "TMPDIR": "missing"}
    pdesc("check", pack("pax", model_in("m/")), env=environment)
    assert "missing: cannot make a temporary file" in refused(
        "check", pack("zip", model_in("m/")), env=environment
    )
    assert names_in(".") == ["m.bin"]


def test_a_model_in_a_hidden_folder():
    pdesc("check", pack("pax", model_in("root/.paddleocr/det/")))
    pdesc("check", pack("pax", model_in("m/") | model_in("m/.backup/") | model_in(".git/")))


def test_a_name_that_is_not_utf_8_is_typed_as_it_is_shown():
    name = "检测".encode("gbk").decode(errors="surrogateescape")
    path = pack("gnu", model_in(f"{name}/") | model_in("other/"))
    pdesc("check", refused("check", path).split("'")[1])


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_another_kind_is_named(compress):
    Path("m").write_bytes(compress(Path(pack("pax", model_in("m/"))).read_bytes()))
    assert "an archive in xz, bzip2" in refused("check", "m")
