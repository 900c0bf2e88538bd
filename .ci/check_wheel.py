"""Uses the installed package with no checkout and no other program at hand, beside a copy of penguins.csv."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import graphtree
from graphtree.kernels.precompile import KERNELS

assert Path(graphtree.__file__).is_relative_to(sys.prefix)
assert files("graphtree").joinpath("py.typed").is_file()
assert all(kernel.machine_code.find()[0].is_relative_to(sys.prefix) for kernel in KERNELS.values())
assert f"Tag: cp{sys.version_info.major}{sys.version_info.minor}-" in distribution("graphtree").read_text("WHEEL")
assert Path("penguins.png").read_bytes().startswith(b"\x89PNG")

PICTURES = [f"tree.{kind}" for kind in ("png", "svg", "pdf", "html", "dot", "mmd")]
COMMANDS = [
    "--version",
    "fit penguins.csv --save model.json",
    "predict model.json penguins.csv --output predictions.xlsx",
    "evaluate model.json predictions.xlsx",
    "explain model.json island=Dream bill_length_mm=49 bill_depth_mm=19 flipper_length_mm=195 body_mass_g=3800 "
    "sex=male year=2008",
    *(f"show model.json --format {form}" for form in ("text", "rules", "sql", "dot", "python", "javascript", "excel")),
    *(f"draw model.json {picture}" for picture in PICTURES),
    *(f"report model.json report.{kind} --validation penguins.csv" for kind in ("xlsx", "html", "pdf")),
    "fit penguins.csv --algorithm c4.5 --language zh --save other.json --draw other.png",
    "compare model.json other.json penguins.csv",
    "pruning-path penguins.csv --algorithm cart",
    "steps penguins.csv --max-depth 1",
]
only_this_environment = os.environ | {"PATH": str(Path(sys.executable).parent)}
for command in COMMANDS:
    subprocess.run(["graphtree", *command.split()], env=only_this_environment, check=True, stdout=subprocess.DEVNULL)
assert all(Path(picture).stat().st_size > 200 for picture in PICTURES)
assert graphtree.load("model.json").evaluate(graphtree.read_table("penguins.csv")).accuracy > 0.95

edit = ["graphtree", "edit", "penguins.csv", "--save", "edited.json", "--no-browser"]
with subprocess.Popen(edit, env=only_this_environment, stdout=subprocess.PIPE, text=True) as workbench:
    try:
        address = workbench.stdout.readline().strip()
        assert b"app.js" in urlopen(address).read()
        assert len(urlopen(urljoin(address, "app.js")).read()) > 10_000
    finally:
        workbench.terminate()

subprocess.run([sys.executable, "-m", "pip", "uninstall", "-qy", "graphtree"], check=True)
assert not Path(graphtree.__file__).parent.exists()
print(f"The wheel ran {len(COMMANDS)} commands and the workbench, and left nothing behind.")
