"""Messages between our own test processes, whose NumPy versions differ."""

import io
import pickle

import numpy as np


class Pickler(pickle.Pickler):
    def persistent_id(self, value):
        if not isinstance(value, np.ndarray | np.generic):
            return None
        buffer = io.BytesIO()
        np.save(buffer, value)
        return buffer.getvalue()


class Unpickler(pickle.Unpickler):
    def persistent_load(self, saved):
        return np.load(io.BytesIO(saved))


def send(stream, message):
    buffer = io.BytesIO()
    Pickler(buffer, protocol=4).dump(message)
    stream.write(buffer.tell().to_bytes(8, "little") + buffer.getvalue())
    stream.flush()


def receive(stream):
    return Unpickler(io.BytesIO(stream.read(int.from_bytes(stream.read(8), "little")))).load()
