"""Takes each of Label Studio's Community templates through Chromium, and writes screenshots and contact sheets.

    python scripts/check_templates.py FOLDER [NAME...]

For each, the item must show with its sample media, a wrong answer must be explained, and the right one must be taken.
"""

from __future__ import annotations

import logging
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.browser import chromium
from support.gallery import gallery
from support.studio import running_studio
from support.walking import walking

COLUMNS, ROWS = 3, 4
WIDTH, HEIGHT, CAPTION = 640, 400, 18


def main(shots: Path, names: list[str]) -> int:
    """Check the named templates, or all, and count those that fail."""
    shots.mkdir(parents=True, exist_ok=True)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    configs, failed = gallery(), 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_studio(Path(scratch, "studio")) as studio,
        chromium() as browser,
        walking(Path(scratch, "site"), studio, browser) as served,
    ):
        for name in names or configs:
            try:
                served.walk(name, configs[name], shots)
                print(f"ok      {name}", flush=True)
            except Exception as error:
                failed += 1
                print(f"FAILED  {name}: {type(error).__name__}: {str(error)[:1200]} {served.faults}", flush=True)
                served.page.screenshot(path=shots / f"{name}.failed.png")
    for kind in ("item", "feedback"):
        write_sheets(sorted(shots.glob(f"*.{kind}.png")), shots / f"sheet-{kind}")
    print(f"{failed} of {len(names or configs)} failed.")
    return failed


def write_sheets(files: list[Path], stem: Path) -> None:
    """Lay screenshots out on numbered sheets, each under its name."""
    for number, start in enumerate(range(0, len(files), COLUMNS * ROWS), 1):
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * (HEIGHT + CAPTION)), "white")
        for place, file in enumerate(files[start : start + COLUMNS * ROWS]):
            left, top = place % COLUMNS * WIDTH, place // COLUMNS * (HEIGHT + CAPTION)
            ImageDraw.Draw(sheet).text((left + 4, top + 3), file.stem, "red")
            with Image.open(file) as shot:
                sheet.paste(shot.resize((WIDTH - 4, HEIGHT)), (left, top + CAPTION))
        sheet.save(f"{stem}-{number}.png")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) > 0)
