"""The estimators' methods that write the tree out: as text, a picture, a report, code or a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from graphtree.export import model_file
from graphtree.export.code import CodeLanguage, to_code
from graphtree.export.graphml import write_graphml
from graphtree.export.sql import to_sql
from graphtree.export.text import to_dict, to_text
from graphtree.files import PathLike
from graphtree.tree import Tree

if TYPE_CHECKING:
    from graphtree.drawing import Picture
    from graphtree.drawing.subject import Direction, Style
    from graphtree.export.sql_dialects import DialectName
    from graphtree.queries.stability import Stability


class ExportMethods:
    """What both estimators inherit. None of these changes the tree."""

    get_params: Callable[..., dict[str, Any]]

    @property
    def _tree(self) -> Tree:
        """The fitted tree, in the estimator's language."""
        raise NotImplementedError

    def to_text(self) -> str:
        """Write the tree as indented text, which is also `str(tree)`.

        Returns
        -------
        str
            A line for each node: its id, its condition, a leaf's prediction, and its rows.
        """
        return to_text(self._tree)

    def to_dict(self) -> Any:
        """Write the tree as the textbook's nested dict.

        Returns
        -------
        dict
            `{column: {branch: subtree}}`, in which a leaf is its prediction. A lone leaf gives just that.
        """
        return to_dict(self._tree)

    def to_dot(self, style: Style = "flowchart") -> str:
        """Write the tree as plain DOT, which any Graphviz lays out.

        Parameters
        ----------
        style : {"flowchart", "circles"}, default "flowchart"
            Whether decisions are rectangles or circles.

        Returns
        -------
        str
            The DOT source.
        """
        from graphtree.drawing import to_dot

        return to_dot(self._tree, style)

    def draw(
        self,
        path: PathLike | None = None,
        *,
        validation: Any = None,
        style: Style = "flowchart",
        direction: Direction | None = None,
        max_depth: int | None = None,
        root: int = 0,
        highlight: Any = None,
        title: str | None = None,
        impurity: bool = False,
        stability: Stability | None = None,
    ) -> Picture | None:
        """Draw the tree as a flowchart. What does not fit is folded.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg, .pdf, .html, .dot or .mmd file. A failed write leaves the old file whole.
        validation : table or (X, y), optional
            Rows with the target. Each node shows their rate, or mean, beside that of training.
        style : {"flowchart", "circles"}, default "flowchart"
            Whether decisions are rectangles or circles.
        direction : {"TB", "LR"}, optional
            Top to bottom, or left to right. By default, whichever fits better.
        max_depth : int, optional
            The levels to draw. Deeper nodes are folded.
        root : int, default 0
            The node to start from.
        highlight : row, optional
            A row whose path stands out.
        title : str, optional
            The heading. "" leaves it out.
        impurity : bool, default False
            Show each node's entropy, Gini impurity or variance, and each decision's gain.
        stability : Stability, optional
            What `stability` returned. The splits that seldom come back are marked.

        Returns
        -------
        Picture or None
            Without `path`, a picture that a notebook displays.
        """
        from graphtree.drawing import Picture, draw

        options = {
            "validation": validation,
            "style": style,
            "direction": direction,
            "max_depth": max_depth,
            "root": root,
            "highlight": highlight,
            "title": title,
            "impurity": impurity,
            "stability": stability,
        }
        if path is None:
            return Picture(self._tree, **options)
        draw(self._tree, path, **options)
        return None

    def report(
        self,
        path: PathLike,
        validation: Any = None,
        *,
        positive: Any = None,
        title: str | None = None,
        table: str = "data",
        dialect: DialectName = "sqlite",
        by: str | None = None,
        stability: Stability | None = None,
    ) -> None:
        """Write a report: the picture, scores, segments, charts, importances, settings, edits by hand and SQL.

        Parameters
        ----------
        path : str or Path
            An .xlsx, .html or .pdf file. A failed write leaves the old file whole.
        validation : table or (X, y), optional
            Rows with the target, whose figures are shown beside those of training.
        positive : class, optional
            The event to rank the segments by. By default the tree's `positive`, or else the costlier or the rarer
            of two classes.
        title : str, optional
            The heading.
        table : str, default "data"
            The table that the SQL selects from.
        dialect : {"sqlite", "duckdb", "postgres", "mysql", "tsql", "spark"}, default "sqlite"
            The engine of the SQL.
        by : str, optional
            A column of the validation rows, for whose values to give the scores and actions.
        stability : Stability, optional
            What `stability` returned. It gets a section, and the splits that seldom come back are marked.
        """
        from graphtree.reporting import write_report

        options = {"positive": positive, "title": title, "table": table, "dialect": dialect}
        write_report(self._tree, self.get_params(), path, validation=validation, by=by, stability=stability, **options)

    def to_sql(
        self,
        table: str,
        dialect: DialectName = "sqlite",
        column: str | None = None,
        leaf: bool = False,
        probabilities: bool = False,
    ) -> str:
        """Write the tree as one SELECT that predicts inside a database.

        Parameters
        ----------
        table : str
            The table to select from, as `loans` or `bank.loans`.
        dialect : {"sqlite", "duckdb", "postgres", "mysql", "tsql", "spark"}, default "sqlite"
            The engine.
        column : str, optional
            The name of the result. By default, `prediction`.
        leaf : bool, default False
            Add the column `leaf`, with the id that `apply` gives.
        probabilities : bool, default False
            Add a column `probability CLASS` for each class.

        Returns
        -------
        str
            A query for the table's columns and then the prediction, any probabilities and the leaf.
        """
        return to_sql(self._tree, table, dialect, column, leaf, probabilities)

    def to_code(self, language: CodeLanguage, cells: Mapping[Any, str] | None = None, probability: Any = None) -> str:
        """Write the tree as source text that needs no library, and predicts what `predict` does.

        Parameters
        ----------
        language : {"python", "javascript", "excel"}
            The first two define `predict(row)`, `predict_proba(row)` and `leaf(row)` on a mapping. "excel" is one
            formula to fill down, and is refused if the tree cannot be written exactly.
        cells : dict, optional
            For "excel", the cell of each tested column, as in `{"age": "B2"}`. By default the formula is for row
            2, and finds the columns by their names in row 1.
        probability : class, optional
            For "excel", give this class's probability in place of the prediction.

        Returns
        -------
        str
            The source, or the formula.
        """
        return to_code(self._tree, language, cells, probability)

    def to_graphml(self, path: PathLike) -> None:
        """Write the graph as GraphML, for Gephi, yEd or igraph. `graphtree.load` reads it back.

        Parameters
        ----------
        path : str or Path
            The file. A failed write leaves the old file whole.
        """
        write_graphml(self._tree, path)

    def save(self, path: PathLike) -> None:
        """Write the model as versioned JSON, for `graphtree.load`.

        Parameters
        ----------
        path : str or Path
            The file. A failed write leaves the old file whole.
        """
        model_file.write_model(self._tree, self.get_params(), path)
