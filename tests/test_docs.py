import re
from pathlib import Path

import pytest

from affray.envs import percentile_v0, raw_v0
from affray.scenarios import load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=page.stem)
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_the_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("text", blocks("toml"))
def test_the_toml_examples_load(text, tmp_path):
    (tmp_path / "example.toml").write_text(text)
    assert load(tmp_path / "example.toml").side_names == ("party", "foes")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("version", "size"),
    [
        (raw_v0, 16 + 24 + 8 * (2 * 24 + 10) + 116),
        (percentile_v0, 18 + 40 + 8 * (2 * 40 + 6) + 116 + 162),
    ],
)
def test_the_observation_has_the_documented_blocks(version, size):
    assert len(version.env(slots=8).observation_names) == size
