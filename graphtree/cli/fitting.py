"""The commands that grow a tree: `fit` and `steps`."""

from collections.abc import Sequence
from dataclasses import asdict

from graphtree.cli import reports
from graphtree.cli.lessons import Lesson, read_lesson
from graphtree.cli.options import FileOptions, PictureOptions, TargetOptions, given
from graphtree.cli.outputs import check_outputs, save_picture, save_table, writing
from graphtree.cli.terminal import say, tell, working
from graphtree.export.text import to_text
from graphtree.learning.fitting import fit_tree
from graphtree.learning.settings import Settings
from graphtree.learning.validation import cross_validate, plan_for
from graphtree.progress import notice
from graphtree.tree.model import Tree

_FOR_CLASSES_ONLY = ("criterion", "confidence", "costs")


def fit(
    data: str,
    goal: TargetOptions,
    settings: Settings,
    reading: FileOptions,
    model: str | None,
    pictures: Sequence[str],
    look: PictureOptions,
    folds: int | None,
) -> None:
    check_outputs([data], model=model, pictures=pictures)
    lesson = read_lesson(data, goal, settings, reading)
    tree = fit_tree(lesson.table, lesson.settings)
    tell(reports.tree_report(tree))
    # The files come first, so that neither a closed pipe nor Ctrl-C during the scoring loses them.
    if model is not None:
        _save_model(tree, lesson.settings, model)
    for path in pictures:
        save_picture(tree, path, **given(look))
    notice("")
    say(to_text(tree))
    if folds != 0:
        _score(tree, lesson, folds)


def _save_model(tree: Tree, settings: Settings, path: str) -> None:
    from graphtree.export.model_file import write_model

    parameters = {
        name: value for name, value in asdict(settings).items() if tree.classes or name not in _FOR_CLASSES_ONLY
    }
    with writing(path):
        write_model(tree, parameters, path)


def _score(tree: Tree, lesson: Lesson, folds: int | None) -> None:
    if len(lesson.table) < 2:
        tell("One row is too few to cross-validate.")
        return
    say("")
    plan = plan_for(len(lesson.table), folds)
    if plan.rounds == 1:
        tell("The table is large, so the score is from one more fit, with a fifth held out. For more, pass --folds.")
    say(reports.score_report(cross_validate(lesson.X, lesson.table, tree, lesson.settings, plan)))


def steps(data: str, goal: TargetOptions, settings: Settings, reading: FileOptions, output: str | None) -> None:
    from graphtree.textbook.steps import steps as working_of

    check_outputs([data], table=output)
    lesson = read_lesson(data, goal, settings, reading)
    tree = fit_tree(lesson.table, lesson.settings)
    tell(reports.tree_report(tree))
    with working("Scoring every column"):
        scores = working_of(tree, lesson.settings, lesson.X, lesson.y)
    if output is not None:
        save_table(scores, output)
    else:
        notice("")
        say("\n\n".join([to_text(tree), *reports.steps_report(tree, scores)]))
