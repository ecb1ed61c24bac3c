"""Sizes past which input is refused. Each is well above real use."""

from typing import Final

TEXT_CHARACTERS: Final = 100_000
"""The longest text that an item may have."""
ROW_BYTES: Final = 10_000_000
WHOLE_FILE_CHARACTERS: Final = 50_000_000
SPREADSHEET_CELLS: Final = 50_000_000
SPREADSHEET_BYTES: Final = 1_000_000_000
COLUMNS: Final = 20_000
NESTING: Final = 32
NAME_CHARACTERS: Final = 200
NOTE_CHARACTERS: Final = 2_000
ATTEMPTS_PER_STEP: Final = 200
TAKE_BACK_SECONDS: Final = 5
"""How long the worker's page offers to take an answer back. The server allows twice that, for the network."""
ANSWER_BYTES: Final = 1_000_000
MEDIA_BYTES: Final = 500_000_000
UPLOAD_BYTES: Final = 500_000_000
API_BYTES: Final = 32_000_000
API_ROWS: Final = 100_000
REQUESTS_PER_SECOND: Final = 200
BURST_SECONDS: Final = 60
