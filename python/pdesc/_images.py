"""The functions of `paddle.utils.image_util`. An array is channels first, or has none."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pdesc._aliases import Array, PathLike
from pdesc._arrays import read_npz
from pdesc._errors import InvalidError, MissingFileError, PaddleAssertionError
from pdesc._small import try_import

if TYPE_CHECKING:
    from PIL.Image import Image


def _opened(source: PathLike | IO[bytes], label: object) -> Image:
    """Upright, as a viewer shows it and OpenCV reads it."""
    pillow = try_import("PIL.Image")
    try:
        with pillow.open(source) as file:
            image: Image = try_import("PIL.ImageOps").exif_transpose(file)
    except FileNotFoundError:
        raise MissingFileError(f"{label}: no such file") from None
    except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as error:
        raise InvalidError(f"{label}: it cannot be read as a picture: {error}") from None
    return image


def load_image(img_path: PathLike, is_color: bool = True) -> Image:
    """In RGB, or else in grey."""
    image = _opened(img_path, img_path)
    if image.mode.startswith("I;16"):  # Pillow would clip it.
        image = try_import("PIL.Image").fromarray((np.asarray(image) >> 8).astype("uint8"))
    if "transparency" in image.info:
        image = image.convert("RGBA")
    return image.convert("RGB" if is_color else "L")


def decode_jpeg(jpeg_string: bytes) -> Array:
    array = np.array(_opened(io.BytesIO(jpeg_string), "the bytes"))
    return array.transpose(2, 0, 1) if array.ndim == 3 else array


def resize_image(img: Image, target_size: int) -> Image:
    """With its shorter side of that size."""
    width, height = (round(side * target_size / min(img.size)) for side in img.size)
    return img.resize((width, height), try_import("PIL.Image").Resampling.LANCZOS)


def flip(im: Array) -> Array:
    return im[..., ::-1]


def _window(image: Array, top: int, left: int, size: int) -> Array:
    return image[..., top : top + size, left : left + size]


def crop_img(im: Array, inner_size: int, color: bool = True, test: bool = True) -> Array:
    """A square, padded with zeros if need be: the centre, or else any, and flipped at random."""
    if im.ndim != 2 + color or inner_size < 1:
        raise InvalidError(
            f"a square of {inner_size} cannot be cut from the shape {list(im.shape)}"
        )
    lacking = [max(inner_size - side, 0) for side in im.shape[-2:]]
    padding = [(0, 0)] * color + [(count // 2, count - count // 2) for count in lacking]
    padded = np.pad(im.astype("float32"), padding)
    spare = [side - inner_size for side in padded.shape[-2:]]
    top, left = (count // 2 if test else np.random.randint(count + 1) for count in spare)
    square = _window(padded, top, left, inner_size)
    return flip(square) if not test and np.random.randint(2) == 0 else square


def preprocess_img(
    im: Array, img_mean: ArrayLike, crop_size: int, is_train: bool, color: bool = True
) -> Array:
    """`crop_img` less the mean, flattened."""
    centred: Array = crop_img(im, crop_size, color, not is_train) - np.asarray(img_mean, "float32")
    return centred.flatten()


def load_meta(meta_path: PathLike, mean_img_size: int, crop_size: int, color: bool = True) -> Array:
    """The centre of the flat `data_mean` of an .npz file."""
    mean = read_npz(meta_path).get("data_mean", np.zeros(0))
    shape = (3,) * color + (mean_img_size, mean_img_size)
    if mean.size != np.prod(shape) or crop_size > mean_img_size:
        raise PaddleAssertionError(
            f"{meta_path}: its data_mean is not {list(shape)}, or is below the crop"
        )
    return crop_img(mean.reshape(shape), crop_size, color)


def oversample(img: Sequence[Array], crop_dims: Sequence[int]) -> Array:
    """For each image, with its channels last: the four corners, the centre, and their mirrors."""
    height, width = crop_dims
    crops = []
    for image in img:
        bottom, right = image.shape[0] - height, image.shape[1] - width
        if min(bottom, right) < 0:
            raise InvalidError(
                f"{list(crop_dims)} cannot be cut from the shape {list(image.shape)}"
            )
        starts = [(0, 0), (0, right), (bottom, 0), (bottom, right), (bottom // 2, right // 2)]
        five = [image[top : top + height, left : left + width] for top, left in starts]
        crops += [*five, *(crop[:, ::-1] for crop in five)]
    return np.array(crops, "float32")


class ImageTransformer:
    """Transposes, picks the channels, and then subtracts the mean. The input stays as it is."""

    def __init__(
        self,
        transpose: Sequence[int] | None = None,
        channel_swap: Sequence[int] | None = None,
        mean: ArrayLike | None = None,
        is_color: bool = True,
    ) -> None:
        self.is_color = is_color
        self.set_transpose(transpose)
        self.set_channel_swap(channel_swap)
        self.set_mean(mean)

    def _of_three(self, order: Sequence[int] | None) -> Sequence[int] | None:
        if self.is_color and order is not None and len(order) != 3:
            raise PaddleAssertionError(f"a colour image needs an order of three, not {list(order)}")
        return order

    def set_transpose(self, order: Sequence[int] | None) -> None:
        self.transpose = self._of_three(order)

    def set_channel_swap(self, order: Sequence[int] | None) -> None:
        self.channel_swap = self._of_three(order)

    def set_mean(self, mean: ArrayLike | None) -> None:
        """One value for each channel, or for each element."""
        array = None if mean is None else np.asarray(mean)
        if array is not None and self.is_color and array.ndim not in (1, 3):
            raise PaddleAssertionError(
                f"a colour image has no mean of the shape {list(array.shape)}"
            )
        self.mean = array[:, None, None] if array is not None and array.ndim == 1 else array

    def transformer(self, data: Array) -> Array:
        if self.transpose is not None:
            data = data.transpose(self.transpose)
        if self.channel_swap is not None:
            data = data[list(self.channel_swap)]
        if self.mean is None:
            return data
        centred: Array = data - self.mean.astype(
            data.dtype if data.dtype.kind == "f" else "float32"
        )
        return centred
