"""The browser that pages are opened in, and what it must be able to read inside the sandbox."""

import shutil
from pathlib import Path

from ..state.options import Settings

PLAYWRIGHT = "playwright>=1.40,<2"

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium(settings: Settings) -> Path | None:
    names = [settings.chromium] if settings.chromium else _BROWSERS
    found = next(filter(None, map(shutil.which, names)), None)
    return Path(found).resolve() if found else None


def files_of(chromium: Path) -> list[Path]:
    """The folder around it only if that is the browser's own, since it could be the user's home."""
    is_installation = (chromium.parent / "icudtl.dat").exists()
    settings = [path for path in Path("/etc").glob("chromium*") if path.exists()]
    return [chromium.parent if is_installation else chromium, *settings]
