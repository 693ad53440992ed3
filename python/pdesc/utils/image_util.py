"""Reading and cutting pictures, on Pillow."""

from pdesc._images import (
    ImageTransformer,
    crop_img,
    decode_jpeg,
    flip,
    load_image,
    load_meta,
    oversample,
    preprocess_img,
    resize_image,
)

__all__ = [
    "ImageTransformer",
    "crop_img",
    "decode_jpeg",
    "flip",
    "load_image",
    "load_meta",
    "oversample",
    "preprocess_img",
    "resize_image",
]
