"""The exceptions of DB-API 2.0."""

import builtins


class Warning(builtins.Warning):
    """A notice, which does not stop the statement. It is given through `warnings`."""


class Error(Exception):
    """The message names the cause, and the hint the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message, self.hint = message, hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class InterfaceError(Error):
    """The package was used wrongly, for example after `close`."""


class DatabaseError(Error):
    pass


class ProgrammingError(DatabaseError):
    """The statement's syntax, names, types or settings are at fault."""


class DataError(DatabaseError):
    """A record or a value is at fault."""


class OperationalError(DatabaseError):
    """A broker, a disk, another writer or a limit is at fault, or the statement was cancelled."""


class IntegrityError(DatabaseError):
    """Never raised, since tables have no constraints."""


class NotSupportedError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass
