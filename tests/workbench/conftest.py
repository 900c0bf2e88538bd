import numpy as np
import pandas as pd
import pytest

from tests.drawing.conftest import browser  # noqa: F401

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="session")
def loans():
    """Every kind of column, with missing values, and with markup for a name and a category."""
    random, size = np.random.default_rng(0), 600
    table = pd.DataFrame(
        {
            "income": np.where(random.random(size) < 0.1, np.nan, random.lognormal(10, 0.5, size).round()),
            "城市": random.choice(["北京", "上海", MARKUP, "d", "e", "f", "g", "h", "i", None], size),
            "opened": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 900, size), "D"),
            MARKUP: random.integers(0, 5, size),
            "grade": pd.Categorical(random.choice(list("ABCDE"), size), ordered=True),
        }
    )
    risk = (table["income"] < 20_000) + (table["城市"] == "北京") * 1.0 + table["grade"].cat.codes / 4
    return table.assign(bad=np.where(risk + random.normal(0, 0.5, size) > 1.3, "yes", "no"))
