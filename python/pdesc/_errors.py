"""The exceptions. Each is a `pdesc.Error`, and also the built-in one that Python would raise."""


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


class ModelWarning(UserWarning):
    """A job was done, with something left out or unchecked."""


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

# The library's advice names the command's flags.
_ARGUMENTS = {
    "--force": "overwrite=True",
    "--split-params": "split_params=True",
    "--custom-ops": "custom_ops",
    "--params": "params",
    "--outputs": "outputs",
}


def reworded(message: str) -> str:
    for flag, argument in _ARGUMENTS.items():
        message = message.replace(f" {flag}", f" {argument}")
    return message


def for_status(code: str, message: str) -> Error:
    """Called by the extension module for each failure."""
    message = reworded(message)
    if code == "NOT_FOUND" and "no such file" in message.lower():
        return MissingFileError(message)
    return _BY_STATUS.get(code, Error)(message)
