import secrets
from pathlib import Path

from filelock import FileLock


def create(home: Path) -> None:
    """Make the folder, readable by its owner alone: it holds patients' photos and the secret key."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("database", "files", "broker", "run", "tmp"):
        (home / name).mkdir(mode=0o700, exist_ok=True)


def secret_key(home: Path) -> str:
    file = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not file.exists() or not file.stat().st_size:
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text().strip()
