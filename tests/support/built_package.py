"""A pytest plugin that lets the tests, and the processes that they start, import raymill.

pytest.ini cannot name the package's folder itself, since RAYMILL_BUILD may move it.
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = str(ROOT / os.environ.get("RAYMILL_BUILD", "build") / "python")

sys.path.insert(0, FOLDER)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [FOLDER, os.environ.get("PYTHONPATH")]))
