"""Model files: copied or mapped to read, and replaced in one step to write."""

import errno
import mmap
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._calls import allocate

PathLike: TypeAlias = str | os.PathLike[str]

_LONGEST_NAME = 255  # In bytes, on the common file systems.


def read_file(path: PathLike) -> NDArray[np.uint8]:
    with Path(path).open("rb") as file:
        content = allocate(os.fstat(file.fileno()).st_size)
        return content[: file.readinto(content.data)]


def map_file(path: PathLike) -> mmap.mmap:
    with Path(path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def replace_file(path: PathLike, content: memoryview) -> None:
    """Whatever happens, the path holds either all of its old content or all of the new.

    The content goes first to a draft beside the target. The draft's name is fixed, and is the one
    that the command uses, so that the next save by either finds what a killed one left.
    """
    target = Path(os.path.realpath(path))  # Follows a link even if it dangles.
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        raise OSError(f"{path} is not a regular file")
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    name = os.fsencode(target.name)[: _LONGEST_NAME - len("..lorank-tmp")]
    draft = target.with_name(f".{os.fsdecode(name)}.lorank-tmp")
    with (
        _replacing(target, draft, old) as descriptor,
        open(descriptor, "wb", closefd=False) as file,
    ):
        file.write(content)
        file.flush()
        os.fsync(descriptor)


if sys.platform == "win32":
    _PATIENCE = 60  # Seconds to wait for another save to the same file.

    @contextmanager
    def _replacing(target: Path, draft: Path, old: os.stat_result | None) -> Iterator[int]:
        """Windows neither removes nor renames a file that is open, which stands in for a lock."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                draft.unlink(missing_ok=True)
                file = draft.open("xb", buffering=0)
                break
            except (FileExistsError, PermissionError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        try:
            with file:
                yield file.fileno()
            draft.replace(target)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise

else:
    import fcntl

    @contextmanager
    def _replacing(target: Path, draft: Path, old: os.stat_result | None) -> Iterator[int]:
        """Yields a new draft, which is locked until it has become the target or been removed."""
        while True:
            # A draft is private until it has the permissions of the file that it replaces.
            flags, mode = os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666
            try:
                descriptor = os.open(draft, flags, mode)
            except FileExistsError:
                _clear(draft)
                continue
            with _locked(descriptor):
                if not _is_at(descriptor, draft):  # Another save took it for a killed one's.
                    continue
                try:
                    if old:
                        _take_permissions(descriptor, old)
                    yield descriptor
                    draft.replace(target)
                finally:
                    if _is_at(descriptor, draft):
                        draft.unlink()
            return _sync_folder(target.parent)

    def _clear(draft: Path) -> None:
        """Waits for the save that holds a draft. If the draft outlasts it, that save was killed."""
        with suppress(FileNotFoundError):
            descriptor = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            with _locked(descriptor):
                if _is_at(descriptor, draft):
                    draft.unlink()

    @contextmanager
    def _locked(descriptor: int) -> Iterator[None]:
        """Locks a file, and closes it afterwards."""
        try:
            with suppress(OSError):  # Some file systems have no locks.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            with suppress(OSError):  # A forked child may have the descriptor too, and keep it.
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    def _is_at(descriptor: int, path: Path) -> bool:
        try:
            return os.path.samestat(os.fstat(descriptor), path.lstat())
        except FileNotFoundError:
            return False

    def _take_permissions(descriptor: int, old: os.stat_result) -> None:
        """As far as is allowed: only root may give a file away, and some disks have no modes."""
        for user, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.fchown(descriptor, user, group)
        with suppress(OSError):
            os.fchmod(descriptor, old.st_mode & 0o777)

    def _sync_folder(folder: Path) -> None:
        """Makes a rename outlast a power cut, where the folder can be read and synced."""
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
