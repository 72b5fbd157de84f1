import threading

import numba
from numba.core import caching

from lightning_modules.kernels import compiled
from restyle_text.arrays import in_parallel, kernel


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


def test_threads_take_turns_at_parallel_kernels_under_the_workqueue_layer(monkeypatch):
    monkeypatch.setattr(numba, "threading_layer", lambda: "workqueue")
    monkeypatch.setattr(compiled, "compiled", lambda **_: lambda function: function)
    inside, crowds = [], []

    @compiled.parallel_kernel
    def work(task):
        inside.append(task)
        threading.Event().wait(0.01)
        crowds.append(len(inside))
        inside.remove(task)

    in_parallel(work, range(4), 4)
    assert crowds == [1] * 4
