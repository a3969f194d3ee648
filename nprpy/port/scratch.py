"""Keep the files that a script writes out of the user's folder."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nprpy.port.runtime.values import texts
from nprpy.port.translate import rules

#: The argument that names the file, for each function that has one.
FILE_ARGUMENTS = rules.READS | rules.WRITES


class Scratch:
    """A folder that takes what a script writes. The script reads those files back from there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stand_ins: dict[Path, Path] = {}
        #: The user's files that the script read, and those that it wrote, as it named them.
        self.read: set[Path] = set()
        self.written: set[Path] = set()

    def diverted(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """One of the functions of `FILE_ARGUMENTS`, working in the scratch folder."""
        argument, signature = FILE_ARGUMENTS[name], inspect.signature(function)
        parameter = signature.parameters[argument]
        is_keyword = parameter.kind is parameter.KEYWORD_ONLY
        position = list(signature.parameters).index(argument)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            writes = name in rules.WRITES
            if position < len(args) and not is_keyword:
                file = self._place(args[position], writes)
                return function(*args[:position], file, *args[position + 1 :], **kwargs)
            if (file := kwargs.get(argument, parameter.default)) is not parameter.empty:
                kwargs[argument] = self._place(file, writes)
            return function(*args, **kwargs)

        return call

    def _place(self, file: Any, writes: bool) -> str | None:
        if file is None:
            return None
        names = texts(file)
        if len(names) != 1 or (name := names[0]) is None:
            raise ValueError("a file needs one name")
        if not name:  # the screen
            return name
        if writes and name.startswith("|"):
            raise ValueError("in R, a file name that starts with | reaches the shell")
        path = Path(name).expanduser()
        key = path.resolve()
        if writes and key not in self._stand_ins:
            self._stand_ins[key] = self._folder / f"{len(self._stand_ins)}-{path.name}"
        if writes:
            self.written.add(path)
        elif key not in self._stand_ins:
            self.read.add(path)
        return str(self._stand_ins.get(key, name))
