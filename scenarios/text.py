"""Reading a file that a person has written."""

from pathlib import Path

from affray.rules.errors import AffrayError


def read_text(path: Path, limit: int, save_as: str = "UTF-8") -> str:
    """No other encoding is guessed at, because a wrong guess would change names silently."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise AffrayError(f"{path}: {error.strerror}.") from None
    except ValueError:
        raise AffrayError(f"{str(path)!r} is not the name of a file.") from None
    if len(content) > limit:
        raise AffrayError(f"{path}: it is over the limit of {limit // 10**6} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise AffrayError(
            f"{path}: line {line} is not UTF-8. Save the file as {save_as}."
        ) from None
