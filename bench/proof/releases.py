"""Downloads successive source releases of open-source packages with pip, and unpacks them.

Nothing of them enters this repository; each stays under its authors' licence in the download folder.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# Pure Python, with a fast suite that the source package includes.
PACKAGES = """
    shortuuid webcolors termcolor mccabe annotated-types dotmap titlecase semantic-version roman schema
    pathspec isodate h11 tomli blinker colorama base58 cssselect cachetools semver parse xmltodict
    python-slugify inflection itsdangerous
""".split()  # noqa: SIM905
RELEASES_EACH = 8
# More of those whose suite is the fastest.
LONGER = {"dotmap": 22, "parse": 22}
# Build backends, which pip needs to read a source package, and what the suites import.
TOOLS = """
    pytest<8 setuptools>=77,<80 wheel setuptools_scm flit_core<4 flit_scm hatchling hatch-vcs poetry-core pbr
    pdm-backend six mock freezegun text-unidecode webencodings typing_extensions click pytz whatever
    pyhamcrest lxml
""".split()  # noqa: SIM905


def python_in(folder: Path) -> Path:
    python = folder / "venv" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *TOOLS], check=True)
    return python


def download(folder: Path, package: str) -> None:
    target = folder / "sources" / package
    if (target / "complete").exists():
        return
    pip = [python_in(folder), "-m", "pip", "--disable-pip-version-check"]
    listed = subprocess.run([*pip, "index", "versions", package], capture_output=True, text=True).stdout
    versions = re.findall(r"Available versions: (.*)", listed)
    count = LONGER.get(package, RELEASES_EACH)
    target.mkdir(parents=True, exist_ok=True)
    for age, version in enumerate(versions[0].split(", ")[:count] if versions else []):
        inbox = target / f"{count - age:02}-{version}"
        options = ["--no-binary", ":all:", "--no-deps", "--no-build-isolation", "--dest", inbox]
        subprocess.run([*pip, "download", *options, f"{package}=={version}"], capture_output=True)
        for archive in [*inbox.glob("*.tar.gz"), *inbox.glob("*.zip")]:
            shutil.unpack_archive(archive, inbox, **({} if archive.suffix == ".zip" else {"filter": "data"}))
    (target / "complete").touch()


def releases(folder: Path, package: str) -> list[tuple[str, Path]]:
    """The version and source folder of each release that could be downloaded, oldest first."""
    roots = sorted(root for root in (folder / "sources" / package).glob("*/*") if root.is_dir())
    return [(root.parent.name[3:], root) for root in roots]


if __name__ == "__main__":
    for name in PACKAGES:
        download(Path(sys.argv[1]), name)
        print(name, len(releases(Path(sys.argv[1]), name)), flush=True)
