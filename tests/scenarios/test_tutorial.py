"""The tutorial's commands work as they are printed."""

import os
import re
import shutil
import subprocess

from conftest import BUILD, ROOT
from manual import DOCS


def test_the_tutorial_leads_from_meshes_to_labels_for_training_and_validation(tmp_path):
    shutil.copytree(ROOT / "scenes", tmp_path / "scenes")
    blocks = re.findall(r"```(sh|json)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    script = "".join(
        text if kind == "sh" else f"cat > job.json <<'END'\n{text}END\n" for kind, text in blocks
    )
    result = subprocess.run(
        ["bash", "-e", "-c", script.replace("-o piles\n", "-o piles --set render.spp=1\n")],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr
    labels = list(tmp_path.glob("detector/piles-yolo/labels/*/*.txt"))
    assert len(labels) == 30
    assert {path.parent.name for path in labels} == {"train", "val"}
    assert all(path.read_text() for path in labels)
    assert len(list(tmp_path.glob("detector/piles-bop/models/*.ply"))) == 4
