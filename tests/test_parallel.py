import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from threading import get_ident

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.encoders.batching import in_even_batches
from multimodal_dialogue.parallel import in_parallel, one_ahead


@pytest.mark.parametrize("workers", [1, 4])
def test_results_come_in_order_and_each_had_one_thread(threads, workers):
    def work(number):
        time.sleep(number % 3 / 200)
        return number, torch.get_num_threads()

    threads(workers)
    assert list(in_parallel(work, range(20))) == [(number, 1) for number in range(20)]


def test_the_callers_threads_and_later_ones_keep_their_setting(threads):
    threads(7)
    list(in_parallel(abs, range(9)))
    with ThreadPoolExecutor(1) as pool:
        assert (torch.get_num_threads(), pool.submit(torch.get_num_threads).result()) == (7, 7)


def test_work_for_an_accelerator_stays_on_the_callers_thread(threads):
    threads(2)
    assert set(in_parallel(lambda _: get_ident(), range(9), torch.device("meta"))) == {get_ident()}


def test_an_endless_input_is_read_only_a_little_ahead(threads):
    threads(3)
    items = count()
    assert list(islice(one_ahead(in_parallel(abs, items)), 10)) == list(range(10))
    assert next(items) <= 14


def test_a_workers_error_reaches_the_caller(threads):
    threads(2)
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda number: 1 / number, [2, 1, 0, 3]))


@given(st.integers(0, 200))
def test_even_batches_give_each_rows_output_from_few_sizes(rows):
    def run(batch):
        assert len(batch) in (8, 16, 24, 32)
        return 2 * torch.from_numpy(batch)

    assert in_even_batches(run, np.arange(rows)) == list(range(0, 2 * rows, 2))


def test_a_thread_that_outlives_the_main_one_still_gets_its_work_done():
    script = """import threading, torch
from multimodal_dialogue.parallel import in_parallel
def late():
    threading.main_thread().join()
    torch.set_num_threads(2)
    print(sum(in_parallel(abs, range(5))))
threading.Thread(target=late).start()"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).stdout.strip() == b"10"


@pytest.mark.parametrize("workers", [1, 2])
def test_the_callers_autocast_reaches_no_work(threads, workers):
    threads(workers)
    with torch.autocast("cpu"):
        assert next(in_parallel(lambda one: one @ one, [torch.eye(2)])).dtype == torch.float32
