"""The exceptions. Each is a `pdesc.Error`, and also the built-in one that Python would raise."""

from collections.abc import Iterator
from contextlib import contextmanager

from pdesc._core import Hint
from pdesc._hints import with_hint


class Error(Exception):
    """The base of every exception that is pdesc's own."""


class InvalidError(Error, ValueError):
    """The input or the request is wrong."""


class DamagedError(InvalidError):
    """A file is of the right kind, but cut short or corrupt."""


class StructureError(InvalidError):
    """A nested value does not fit. `path` holds the keys that lead to the first such place."""

    def __init__(self, message: str, path: tuple[object, ...] = ()) -> None:
        super().__init__(message)
        self.path = path


class NotFoundError(Error, LookupError):
    """There is no variable, op type, target or file of that name."""


class UnsupportedError(Error, NotImplementedError):
    """The input is sound, but pdesc has no way to do this with it."""


class RefusedError(Error):
    """Doing it would lose data or leave a wrong model."""


class LimitError(Error):
    """The input is past one of the `Limits`."""


class ReadOnlyError(Error, TypeError):
    """The program belongs to a model or a builder."""


class RunError(Error):
    """A runtime raised an error, or died."""


class VersionError(Error):
    """A version is outside the range that `require_version` was given."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, NotFoundError, FileNotFoundError):
    """There is no such file."""


class ExistsError(FileError, FileExistsError):
    """The file exists, and `overwrite` was not set."""


class AccessError(FileError, PermissionError):
    """The file may not be read or written."""


class DownloadError(FileError, RuntimeError):
    """A server could not be reached, refused, or sent something else."""


# These have no public name: callers catch `Error`, or the built-in class.


class WrongTypeError(Error, TypeError):
    """An argument is of the wrong kind."""


class WrongIndexError(Error, IndexError):
    """An index is out of range, or cannot be one."""


class MissingKeyError(NotFoundError, KeyError):
    """A mapping has no such name."""


class MissingDownloadError(DownloadError, NotFoundError):
    """The server has no such file."""


class NotAFolderError(FileError, NotADirectoryError):
    """A file is where a folder should be."""


class WrongDeviceError(Error, BufferError):
    """DLPack asks for a BufferError."""


class PaddleAssertionError(Error, AssertionError):
    """Paddle's helper of the same name asserts this."""


class PaddleRuntimeError(Error, RuntimeError):
    """Paddle's helper of the same name raises a RuntimeError."""


class ModelWarning(UserWarning):
    """A job was done, with something left out or unchecked."""


@contextmanager
def as_wrong_argument() -> Iterator[None]:
    """Around a call that hands the caller's value to NumPy or to Python, for them to judge."""
    try:
        yield
    except Error:
        raise
    except TypeError as error:
        raise WrongTypeError(*error.args) from error
    except ValueError as error:
        raise InvalidError(*error.args) from error


_BY_STATUS: dict[str, type[Error]] = {
    "INVALID_ARGUMENT": InvalidError,
    "DATA_LOSS": DamagedError,
    "NOT_FOUND": NotFoundError,
    "UNIMPLEMENTED": UnsupportedError,
    "FAILED_PRECONDITION": RefusedError,
    "RESOURCE_EXHAUSTED": LimitError,
    "ALREADY_EXISTS": ExistsError,
    "PERMISSION_DENIED": AccessError,
    "UNAVAILABLE": FileError,
    "ABORTED": FileError,
}


def for_status(code: str, message: str, hint: Hint | None, subject: str) -> Error:
    """Called by the extension module for each failure."""
    message = with_hint(message, hint, subject)
    if code == "NOT_FOUND" and "no such file" in message.lower():
        return MissingFileError(message)
    return _BY_STATUS.get(code, Error)(message)
