"""Writing results so that a failure leaves earlier files as they were."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

PathLike = str | os.PathLike[str]


def writable(path: PathLike) -> Path:
    """The file that `path` means. Ask before long work, so that a bad path loses none of it."""
    file = Path(path).expanduser().resolve()
    folder = next(parent for parent in file.parents if parent.exists())
    if file.exists() and not file.is_file():
        raise ValueError(f"cannot write {str(path)!r}: it is a folder or a device, not a file")
    if not folder.is_dir():
        raise ValueError(f"cannot write {str(path)!r}: {str(folder)!r} is not a folder")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write {str(path)!r}: no permission to write in {str(folder)!r}")
    return file


def write_whole(contents: Mapping[PathLike, bytes]) -> None:
    """Write every file beside its place, and only then move them all in."""
    drafts = {}
    try:
        for path, content in contents.items():
            file = writable(path)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{secrets.token_hex(8)}.part")
            drafts[draft] = file
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if file.exists():
                shutil.copymode(file, draft)
        for draft, file in drafts.items():
            draft.replace(file)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
