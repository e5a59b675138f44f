"""The worked example of the manual prints what the manual shows, and the manual's links lead somewhere."""

import re

from command import ROOT, call


def test_each_command_of_the_guide_prints_its_lines(tmp_path):
    (tmp_path / "programs").symlink_to(ROOT / "programs")
    examples = re.findall(r"^\$ pimcycle (.*)\n((?:[^$`].*\n)*)", (ROOT / "docs/guide.md").read_text(), re.MULTILINE)
    assert len(examples) > 5
    for arguments, shown in examples:
        done = call(*arguments.split(), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert set(shown.splitlines()) <= set(done.stdout.splitlines()), done.stdout


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
