"""Has RapidOCR read a picture of the lines given, with det.onnx, cls.onnx and rec.onnx."""

import json
import sys

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rapidocr import RapidOCR


def picture(lines):
    """The last line is upside down, which takes the classifier to read."""
    page = Image.new("RGB", (640, 90 * len(lines)), "white")
    for row, line in enumerate(lines):
        strip = Image.new("RGB", (640, 90), "white")
        ImageDraw.Draw(strip).text((30, 20), line, "black", ImageFont.load_default(40))
        page.paste(strip.rotate(180 * (line is lines[-1])), (0, 90 * row))
    return np.array(page)


if __name__ == "__main__":
    paths = {f"{job}.model_path": f"{job.lower()}.onnx" for job in ("Det", "Cls", "Rec")}
    print(json.dumps(RapidOCR(params=paths)(picture(sys.argv[1:])).txts))
