"""Where the app's own files are: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled" / "app.py").exists() else _PACKAGE.parent
DATA = ROOT / "data"
