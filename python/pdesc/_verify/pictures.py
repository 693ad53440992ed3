"""A folder of pictures as a model's inputs, by the steps in its side files.

The steps are those of PaddleOCR, PaddleClas, PaddleDetection and PaddleSeg. Pillow resizes, so the
pixels are close to what those give with OpenCV, and not the same.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pdesc import _images
from pdesc._aliases import Array, PathLike
from pdesc._errors import Error, InvalidError, LimitError, MissingFileError, UnsupportedError
from pdesc._signature import TensorSpec
from pdesc._small import try_import
from pdesc._verify.inputs import about_the_image

Options = Mapping[str, Any]
Step = tuple[str, Options]

_ENDINGS = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")
_STRIDE = 32  # Of the models that take any size.
_LONGEST_SIDE = 960  # For a picture that no step resizes.
_MOST_PIXELS = 1 << 26


def _numbers(value: Any) -> list[float]:
    """A number, a list of them, or a ratio such as "1./255."."""
    parts = [str(item).split("/") for item in (value if isinstance(value, list) else [value])]
    return [float(part[0]) / float(part[-1]) if len(part) > 1 else float(part[0]) for part in parts]


def _sides(value: Any) -> tuple[int, int]:
    sizes = _numbers(value)
    return int(sizes[-2:][0]), int(sizes[-1])


def _require_room(height: float, width: float) -> tuple[int, int]:
    sides = max(round(height), 1), max(round(width), 1)
    if math.prod(sides) > _MOST_PIXELS:
        raise LimitError(f"{sides[0]} by {sides[1]} pixels is past the limit of {_MOST_PIXELS:,}")
    return sides


class _Picture:
    """Its pixels have their channels last. Each step is a method, under the toolkits' name."""

    def __init__(self, pixels: Array, fixed: Sequence[int]) -> None:
        self.pixels = pixels.astype("float32")
        self.fixed = fixed  # The input's height and width, with -1 for any.
        self.scale = [1.0, 1.0]
        self.resized = self.sides

    @property
    def sides(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def resize(self, height: float, width: float) -> None:
        sides, pillow = _require_room(height, width), try_import("PIL.Image")
        self.scale = [
            by * new / old for by, new, old in zip(self.scale, sides, self.sides, strict=True)
        ]
        planes = map(pillow.fromarray, np.ascontiguousarray(self.pixels.transpose(2, 0, 1)))
        self.pixels = np.dstack(
            [plane.resize(sides[::-1], pillow.Resampling.BILINEAR) for plane in planes]
        )
        self.resized = sides

    def resize_by(self, factor: float, stride: int = 1) -> None:
        self.resize(*(max(round(side * factor / stride), 1) * stride for side in self.sides))

    def pad_to(self, height: int, width: int, fill: Any = 0) -> None:
        sides = _require_room(max(height, self.sides[0]), max(width, self.sides[1]))
        canvas = np.full((*sides, self.pixels.shape[2]), _numbers(fill), "float32")
        canvas[: self.sides[0], : self.sides[1]] = self.pixels
        self.pixels = canvas

    def ResizeImage(self, options: Options) -> None:
        if options.get("resize_short"):
            self.resize_by(options["resize_short"] / min(self.sides))
        else:
            self.resize(*_sides(options["size"])[::-1])

    def CropImage(self, options: Options) -> None:
        width, height = _sides(options["size"])
        top, left = (max(self.sides[0] - height, 0) // 2, max(self.sides[1] - width, 0) // 2)
        self.pixels = self.pixels[top : top + height, left : left + width]

    def ResizeByShort(self, options: Options) -> None:
        factor, longest = options["short_size"] / min(self.sides), options.get("max_size", -1)
        self.resize_by(min(factor, longest / max(self.sides)) if longest > 0 else factor)

    def CenterCrop(self, options: Options) -> None:
        self.CropImage({"size": options["crop_size"]})

    def Normalize(self, options: Options) -> None:
        least, most = (
            np.array(_numbers(options.get(*key))) for key in (("min_val", 0), ("max_val", 255))
        )
        self.pixels = (self.pixels - least) / (most - least)
        self.NormalizeImage({"mean": 0.5, "std": 0.5, **options, "is_scale": False})

    def Resize(self, options: Options) -> None:
        target = _sides(options["target_size"])
        if options.get("is_of_segmenter"):
            target = target[::-1]
        if options.get("keep_ratio", not options.get("is_of_segmenter")):
            self.resize_by(min(min(target) / min(self.sides), max(target) / max(self.sides)))
        else:
            self.resize(*target)

    def DetResizeForTest(self, options: Options) -> None:
        if "image_shape" in options:
            return self.resize(*_sides(options["image_shape"]))
        if "resize_long" in options:
            factor = options["resize_long"] / max(self.sides)
            return self.resize(*(math.ceil(int(side * factor) / 128) * 128 for side in self.sides))
        limit = options.get("limit_side_len", 736)
        factors = {
            "min": max(limit / min(self.sides), 1),
            "max": min(limit / max(self.sides), 1),
            "resize_long": limit / max(self.sides),
        }
        self.resize_by(factors[options.get("limit_type", "min")], _STRIDE)

    def RecResizeImg(self, options: Options, may_widen: bool = True) -> None:
        height, width = _sides(options["image_shape"])
        natural = math.ceil(height * self.sides[1] / self.sides[0])
        if self.fixed[1] > 0:
            width = self.fixed[1]
        elif may_widen:
            width = min(max(width, natural), 10 * width)
        self.resize(height, min(natural, width))
        if not options.get("is_inside"):
            self.pixels = self.pixels / 127.5 - 1
        self.pad_to(height, width, 128 if options.get("is_inside") else 0)

    def ClsResizeImg(self, options: Options) -> None:
        self.RecResizeImg(options, may_widen=False)

    def ResizeTableImage(self, options: Options) -> None:
        self.resize_by(options["max_len"] / max(self.sides))

    def PaddingTableImage(self, options: Options) -> None:
        self.pad_to(*_sides(options["size"]))

    def Pad(self, options: Options) -> None:
        self.pad_to(*_sides(options["size"]), options.get("fill_value", 114))

    def PadStride(self, options: Options) -> None:
        stride = max(options.get("stride", 0), 1)
        self.pad_to(*(math.ceil(side / stride) * stride for side in self.sides))

    def NormalizeImage(self, options: Options) -> None:
        if options.get("is_scale", True):
            self.pixels = self.pixels * _numbers(options.get("scale", "1/255"))[0]
        if str(options.get("norm_type")).lower() != "none" or "norm_type" not in options:
            mean = _numbers(options.get("mean", [0.485, 0.456, 0.406]))
            self.pixels = (self.pixels - mean) / _numbers(options.get("std", [0.229, 0.224, 0.225]))
        self.pixels = self.pixels.astype("float32")

    def fit(self) -> bool:
        """To the input's fixed sides. Gives whether that changed it."""
        sides = tuple(
            own if wanted < 0 else wanted
            for own, wanted in zip(self.sides, self.fixed, strict=True)
        )
        if sides == self.sides:
            return False
        self.resize(*sides)
        return True


def _step_in(item: Any) -> Step:
    """`NormalizeImage: {mean: ...}`, or PaddleDetection's `{type: NormalizeImage, mean: ...}`."""
    if isinstance(item, str):
        return item, {}
    name, options = (item["type"], item) if "type" in item else next(iter(item.items()))
    return str(name), {
        key: int(value) if isinstance(value, str) and value.isdecimal() else value
        for key, value in (options or {}).items()
        if value is not None
    }


def _steps_in(side_files: Mapping[str, bytes]) -> tuple[str, list[Step]]:
    """The name of the file that lists them, which is empty if none does."""
    yaml = try_import("yaml")
    for name in ("inference.yml", "infer_cfg.yml", "deploy.yaml", "model.yml"):
        try:
            config = yaml.safe_load(side_files.get(name, b"")) or {}
            items = (config.get("PreProcess") or {}).get("transform_ops", config.get("Preprocess"))
            if items is not None:
                return name, [_step_in(item) for item in items]
            items = (config.get("Deploy") or {}).get("transforms", config.get("Transforms"))
            if items is not None:  # PaddleSeg's, and those of PaddleX 1.
                steps = [
                    (step, {**options, "is_of_segmenter": True})
                    for step, options in map(_step_in, items)
                ]
                return name, [("DecodeImage", {"img_mode": config.get("TransformsMode")}), *steps]
        except (yaml.YAMLError, AttributeError, TypeError, StopIteration, RecursionError) as error:
            raise InvalidError(f"{name}: its steps cannot be read: {error}") from None
    return "", []


def _changes_pixels(name: str) -> bool:
    """Decoding and the order of the axes follow from the input. The others are about labels."""
    return not name.endswith("Encode") and name not in (
        "DecodeImage",
        "KeepKeys",
        "Permute",
        "ToCHWImage",
    )


def _files_in(folder: PathLike) -> list[Path]:
    path = Path(folder)
    if not path.exists():
        raise MissingFileError(f"{folder}: no such folder")
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _ENDINGS
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not files and path.is_dir():
        raise InvalidError(f"{folder}: it holds no picture that ends in {', '.join(_ENDINGS)}")
    return files or [path]


def _is_image(spec: TensorSpec) -> bool:
    return len(spec.shape or ()) == 4


class Pictures:
    """Iterates over feeds of one picture each. `notes` grow meanwhile."""

    def __init__(
        self, folder: PathLike, specs: Sequence[TensorSpec], side_files: Mapping[str, bytes]
    ) -> None:
        images = [spec for spec in specs if _is_image(spec)]
        if len(images) != 1:
            raise InvalidError(
                f"pictures need a model with one input of four axes, not {len(images)}"
            )
        self._files, self._specs, self._image = _files_in(folder), specs, images[0]
        batch, *rest = self._image.shape or ()
        self.input, self._batch = self._image.name, max(batch, 1)
        self._is_nhwc = rest[2] in (1, 3) and rest[0] not in (1, 3)
        self._channels, *self._fixed = [rest[2], *rest[:2]] if self._is_nhwc else rest
        if self._channels not in (-1, 1, 3):
            raise InvalidError(
                f"a picture has 1 or 3 channels, and does not fit the input {self._image}"
            )
        self._config, steps = _steps_in(side_files)
        modes = {str(options.get("img_mode") or "RGB").upper() for _, options in steps}
        if unknown := modes - {"RGB", "BGR", "GRAY"}:
            raise InvalidError(
                f"{self._config}: img_mode is RGB, BGR or GRAY, not {min(unknown)!r}"
            )
        self._is_bgr = ("BGR" in modes) != any(options.get("to_bgr", False) for _, options in steps)
        self._steps = [step for step in steps if _changes_pixels(step[0])]
        for name, _ in self._steps:
            if not name[:1].isupper() or not hasattr(_Picture, name):
                raise UnsupportedError(
                    f"{self._config}: the step {name!r} is unknown; give arrays as the inputs"
                )
        self.notes: dict[str, None] = {}
        if not self._config:
            self.notes["no list of preprocessing was found, so floats are RGB from -1 to 1"] = None

    def __iter__(self) -> Iterator[dict[str, Array]]:
        for file in self._files:
            picture = self._prepared(file)
            pixels = picture.pixels if self._is_nhwc else picture.pixels.transpose(2, 0, 1)
            if self._image.dtype == "uint8":
                pixels = pixels.round().clip(0, 255)
            feed = {self._image.name: np.stack([pixels] * self._batch).astype(self._image.dtype)}
            for spec in self._specs:
                if (spec.shape or ())[1:] == (2,):
                    row = about_the_image(spec, picture.resized, picture.scale)
                    feed[spec.name] = np.array([row] * self._batch, spec.dtype)
            yield feed

    def _prepared(self, file: Path) -> _Picture:
        pixels = np.atleast_3d(np.asarray(_images.load_image(file, self._channels != 1)))
        picture = _Picture(_images.flip(pixels) if self._is_bgr else pixels, self._fixed)
        # `preprocess` has put the normalising inside.
        is_inside = self._image.dtype == "uint8"
        for name, options in self._steps:
            try:
                if is_inside and name.startswith("Normalize"):
                    self.notes[f"{name} was left out, since the input is of bytes"] = None
                else:
                    getattr(picture, name)({**options, "is_inside": is_inside})
            except Error:
                raise
            except (KeyError, TypeError, ValueError, IndexError, ArithmeticError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise InvalidError(
                    f"{self._config}: the step {name} fails on {file}: {cause}"
                ) from None
        if not self._config and not is_inside:
            picture.pixels = picture.pixels / 127.5 - 1
        is_resized = any("Resize" in name for name, _ in self._steps)
        if not is_resized and max(self._fixed) < 0:
            picture.resize_by(min(_LONGEST_SIDE / max(picture.sides), 1), _STRIDE)
            self.notes[
                f"no step resizes, so sides are multiples of {_STRIDE} up to {_LONGEST_SIDE}"
            ] = None
        if picture.fit() and is_resized:
            self.notes[f"the pictures were resized again, to fit the input {self._image}"] = None
        return picture
