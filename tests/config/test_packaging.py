import os
import subprocess
from zipfile import ZipFile

from tests.processes import ROOT


def test_the_wheel_holds_every_template_static_file_and_prompt(tmp_path):
    subprocess.run(
        [os.environ.get("UV", "uv"), "build", "-q", "--wheel", "-o", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    needed = {
        path.relative_to(ROOT).as_posix()
        for folder in ("accounts", "config", "investigations", "memory", "templates")
        for path in (ROOT / folder).rglob("*.*")
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
    }
    assert "config/static/opslore/base.css" in needed
    with ZipFile(wheel) as archive:
        assert needed - set(archive.namelist()) == set()
