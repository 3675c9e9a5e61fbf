"""The files that the site offers, and the instructions that go with them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.notebooks import ROOT
from tools.students import copy_course


def repository(environment: Mapping[str, str] = os.environ) -> str:
    """The repository's address, where the build is told it."""
    if "GITHUB_REPOSITORY" in environment:
        return f"{environment['GITHUB_SERVER_URL']}/{environment['GITHUB_REPOSITORY']}"
    return environment.get("REPOSITORY_URL", "")


def zip_course(folder: Path, *extras: Path) -> Path:
    """Write course.zip in `folder`, with the students' copy of the course and the `extras`."""
    with TemporaryDirectory() as scratch:
        course = Path(scratch, "course")
        copy_course(course)
        for extra in extras:
            shutil.copy(extra, course)
        return Path(shutil.make_archive(str(folder / "course"), "zip", scratch, course.name))


def write_downloads(folder: Path) -> str:
    """Write the wheel, and the students' notebooks zipped with it. Returns the wheel's name."""
    folder.mkdir()
    with TemporaryDirectory() as built:
        command = [sys.executable, "-m", "build", "-qq", "--no-isolation", "--outdir", built, ROOT]
        subprocess.run(command, check=True)
        (wheel,) = Path(built).glob("*.whl")
        shutil.copy(wheel, folder)
        zip_course(folder, wheel)
    return wheel.name


def for_users(wheel: str, address: str) -> str:
    from_source = (
        f'```sh\npip install "git+{address}"\n```\n\nOr download' if address else "Download"
    )
    return (
        f"{from_source} [the wheel](downloads/{wheel}), and in its folder run:\n\n"
        f"```sh\npip install {wheel}\n```\n\n"
        "The [students' notebooks](downloads/course.zip) come with their own "
        "[instructions](syllabus.ipynb#for-students)."
    )


def for_students(wheel: str, address: str) -> str:
    clone = f"\n\nOr clone the repository:\n\n```sh\ngit clone {address}\n```" if address else ""
    return (
        "On any system, download and unpack the [students' notebooks](downloads/course.zip). "
        "In their folder, preferably in a virtual environment, run:\n\n"
        f'```sh\npip install "{wheel}[student]"\n'
        f"jupyter lab notebooks/syllabus.ipynb\n```{clone}"
    )
