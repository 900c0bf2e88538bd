"""PNG, PDF, the notebook, and refusals."""

import base64
import os
import shutil
import struct
import subprocess
import sys

import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning

PNG = b"\x89PNG\r\n\x1a\n"


def test_a_png_is_twice_the_size_of_the_svg(drawn, fish, tmp_path):
    fish.draw(tmp_path / "TREE.PNG")
    image, drawing = (tmp_path / "TREE.PNG").read_bytes(), drawn(fish)
    assert image.startswith(PNG)
    assert struct.unpack(">II", image[16:24]) == (2 * drawing.width, 2 * drawing.height)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
def test_a_pdf_holds_awkward_strings_as_text(awkward_tree, awkward, tmp_path):
    awkward_tree.draw(tmp_path / "tree.pdf", max_depth=len(awkward))
    text = subprocess.run(["pdftotext", tmp_path / "tree.pdf", "-"], capture_output=True, check=True).stdout.decode()
    assert [word for word in awkward if text.count(" ".join(word.split())) < 3] == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own fonts")
def test_chinese_and_japanese_need_no_system_font_or_program(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path / 'empty'}</dir></fontconfig>")
    script = """
from graphtree import DecisionTree
from typst import Fonts

assert not Fonts(include_embedded_fonts=False).families(), "the system's fonts are not hidden"
for name, classes in {"one": ["晴", "ひらがな働"], "other": ["雨", "カタカナ駅"]}.items():
    tree = DecisionTree("id3").fit([["a"], ["b"]], classes)
    tree.draw(name + ".png")
    tree.draw(name + ".pdf")
"""
    hidden = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PATH": ""}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | hidden, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    # Empty boxes would make the two pictures the same.
    assert (tmp_path / "one.png").read_bytes() != (tmp_path / "other.png").read_bytes()
    assert b"NotoSansSC" in (tmp_path / "one.pdf").read_bytes()


@pytest.mark.filterwarnings("ignore:No font on this machine")
def test_joined_and_right_to_left_scripts_reach_a_pdf(tmp_path):
    words = ["مَرْحَبًا بالعالم", "שָׁלוֹם", "हिन्दी", "👨\u200d👩"]
    DecisionTree("id3").fit([[word] for word in words], words).draw(tmp_path / "tree.pdf")
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")


def test_a_character_in_no_font_is_reported(fish, tmp_path):
    with pytest.warns(GraphtreeWarning, match="No font on this machine"):
        fish.draw(tmp_path / "tree.png", title="\U000ffffd")


def test_a_notebook_shows_the_picture(fish):
    bundle = fish._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(PNG)
    assert ">hasFlipper</text>" in bundle["image/svg+xml"]
    assert base64.b64encode(bundle["image/svg+xml"].encode()).decode() in bundle["text/html"]
    assert "image/png" not in DecisionTree()._repr_mimebundle_()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"style": "circle"}, "Did you mean 'circles'"),
        ({"direction": "up"}, "direction 'up'"),
        ({"max_depth": -1}, "max_depth"),
        ({"max_depth": 1.5}, "max_depth"),
        ({"root": 9}, "no node 9"),
        ({"title": 3}, "title"),
        ({"highlight": {"hasFlipper": "no"}}, "canLiveInWater"),
    ],
)
def test_a_bad_option_is_named_and_the_old_file_kept(fish, tmp_path, options, cause):
    (tmp_path / "tree.svg").write_text("old")
    with pytest.raises(GraphtreeError, match=cause):
        fish.draw(tmp_path / "tree.svg", **options)
    assert (tmp_path / "tree.svg").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("tree.jpg", "'.jpg' is an unknown file type"), ("tree", "no file type"), ("no/tree.png", "no folder")],
)
def test_a_bad_path_is_named(fish, tmp_path, name, cause):
    with pytest.raises(GraphtreeError, match=cause):
        fish.draw(tmp_path / name)
    assert not list(tmp_path.iterdir())
