import signal
import threading

import numpy as np
import pytest

from graphtree.learning.cross_validation import shuffled
from graphtree.learning.frontier import Frontier
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import ID3
from graphtree.learning.workers import Workers
from graphtree.outcomes import training_table


@pytest.fixture
def ctrl_c_that_wakes_nobody():
    """As polars leaves it: the handler runs, but a wait that it interrupts goes on."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, False)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_ctrl_c_does_not_wait_for_a_long_piece_even_on_one_thread(ctrl_c_that_wakes_nobody):
    released, finished = threading.Event(), threading.Event()

    def task(_):
        assert threading.current_thread() is not threading.main_thread()
        released.wait(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(10)
        finished.set()

    with pytest.raises(KeyboardInterrupt), Workers(1) as workers:
        workers.run(task, [0], indivisible=1e9)
    assert workers.abandoned[0]
    assert not finished.is_set()
    released.set()


def test_an_abandoned_search_among_many_classes_stops():
    table = training_table(np.arange(60.0)[:, None], np.arange(60) // 20, "classification")
    problem = make_problem(table, ID3, None, Workers(), [])
    root = Frontier.of_table(problem, table)
    assert root.search().gain[0, 0] > 0
    problem.workers.abandoned[0] = True
    assert root.search().gain[0, 0] == -np.inf


def test_rows_are_shuffled_in_order_of_target_and_then_of_weight_where_they_are_alike():
    y, weights = np.random.default_rng(0).integers(1, 5, (2, 200))
    table = training_table(np.zeros((200, 1)), y, "regression", {"sample_weight": weights})
    assert shuffled(table, np.zeros(200, np.uint64), 0).tolist() == np.lexsort((weights, y)).tolist()
