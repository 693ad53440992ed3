"""Where the official models are, by name."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pdesc._errors import InvalidError
from pdesc._get.urls import is_url, require_url


@dataclass(frozen=True)
class Source:
    """`url` is that of an archive, or else of a folder of loose files."""

    label: str
    url: str
    is_archive: bool = False


def _known_names() -> dict[str, str]:
    lines = Path(__file__).with_name("official_names.txt").read_text(encoding="utf-8").splitlines()
    return {line.lower(): line for line in lines if not line.startswith("#")}


def official_name(typed: str) -> str:
    """In PaddleX's spelling, if it is known. The name of its archive serves too."""
    name = re.sub(r"_infer(\.tar)?$", "", typed)
    name = re.sub(r"(?i)(?<=^PaddleOCR-VL)(.*)-0\.9B$", r"\1", name)
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,199}", name, re.ASCII):
        raise InvalidError(f"{typed!r} is neither a model's name nor an http:// or https:// URL")
    return _known_names().get(name.lower(), name)


def did_you_mean(name: str) -> str:
    known = _known_names()
    alike = [] if name.lower() in known else difflib.get_close_matches(name.lower(), known, 3, 0.75)
    return f"; did you mean {' or '.join(repr(known[one]) for one in alike)}?" if alike else ""


def _on_a_hub(label: str, endpoint: str, name: str) -> Source:
    return Source(label, f"{endpoint.rstrip('/')}/PaddlePaddle/{quote(name)}/resolve/main/")


def _as_archive(label: str, folder: str, name: str) -> Source:
    ending = ".tar" if name.startswith("whisper_") else "_infer.tar"
    return Source(label, f"{folder.rstrip('/')}/{quote(name)}{ending}", is_archive=True)


def sources_of(name: str, mirror: str | None) -> list[Source]:
    """In the order in which they are tried."""
    if mirror and is_url(mirror):
        require_url(mirror)
        return [_on_a_hub("the mirror", mirror, name), _as_archive("the mirror", mirror, name)]
    hub = os.environ.get("PADDLE_PDX_HUGGING_FACE_ENDPOINT") or "https://huggingface.co"
    studio = f"https://git.aistudio.baidu.com/api/v1/repos/PaddleX/{quote(name)}/media/"
    scope = f"https://modelscope.cn/models/PaddlePaddle/{quote(name)}/resolve/master/"
    bos = "https://paddle-model-ecology.bj.bcebos.com/paddlex/official_inference_model/paddle3.0.0"
    usual = [
        _on_a_hub("huggingface", hub, name),
        Source("aistudio", studio),
        Source("modelscope", scope),
        _as_archive("bos", bos, name),
    ]
    if not mirror:
        first = os.environ.get("PADDLE_PDX_MODEL_SOURCE", "").strip().lower()
        return sorted(usual, key=lambda source: source.label != first)
    chosen = [source for source in usual if source.label == re.sub("[^a-z]", "", mirror.lower())]
    if not chosen:
        labels = ", ".join(source.label for source in usual)
        raise InvalidError(f"there is no mirror {mirror!r}; give a URL, or one of {labels}")
    return chosen


def in_paddlex_cache(name: str) -> Path:
    home = os.environ.get("PADDLE_PDX_CACHE_HOME") or Path.home() / ".paddlex"
    return Path(home, "official_models", name)
