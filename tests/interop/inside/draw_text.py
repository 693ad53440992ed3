"""Draws page.png, of the lines given. The last is upside down, which takes a classifier to read."""

import sys

from PIL import Image, ImageDraw, ImageFont

lines = sys.argv[1:]
page = Image.new("RGB", (640, 90 * len(lines)), "white")
for row, line in enumerate(lines):
    strip = Image.new("RGB", (640, 90), "white")
    ImageDraw.Draw(strip).text((30, 20), line, "black", ImageFont.load_default(40))
    page.paste(strip.rotate(180 * (row + 1 == len(lines))), (0, 90 * row))
page.save("page.png")
