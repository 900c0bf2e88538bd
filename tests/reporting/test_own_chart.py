"""An outcome that reports know nothing of gets its figures in them, and can add a chart."""

import zipfile

import numpy as np
import openpyxl
import pytest
from scipy.stats import gmean

from graphtree.outcomes.charts import Axis, Chart, Series
from tests.outcomes.geometric import GeometricMean, GeometricTree
from tests.reporting.test_reading import houses
from tests.reporting.test_report import table_on, text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # openpyxl, of data bars


def test_a_further_outcome_has_its_figures_and_its_chart(tmp_path, monkeypatch):
    def charts(outcome, samples, target, tr):
        lines = [
            Series(each.name, "line", each.colour, each.outputs[:, 0], outcome.levels(each.sums)) for each in samples
        ]
        return [Chart("Calibration", Axis("Predicted"), Axis(target), lines)]

    monkeypatch.setattr(GeometricMean, "charts", charts)
    training, validation = houses(0, 300), houses(1, 300)
    tree = GeometricTree("cart", max_leaf_nodes=4).fit(training.drop(columns="price"), training["price"])
    for suffix in ("html", "pdf", "xlsx"):
        tree.report(tmp_path / f"r.{suffix}", validation)
        assert all(words in text_of(tmp_path / f"r.{suffix}") for words in ("Calibration", "R² of the logarithm"))
    table = table_on(openpyxl.load_workbook(tmp_path / "r.xlsx")["Validation"])
    means = validation["price"].groupby(tree.apply(validation)).agg(gmean).rename("#{}".format)
    assert np.allclose(table["Geometric mean"][[*means.index, "All"]], [*means, gmean(validation["price"])])
    assert sum(name.startswith("xl/charts/chart") for name in zipfile.ZipFile(tmp_path / "r.xlsx").namelist()) == 3
