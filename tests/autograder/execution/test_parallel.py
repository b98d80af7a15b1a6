"""Parallel code that works in Jupyter works in the sandbox, which uses no namespace."""

import pytest

from tests.autograder.helpers.courses import needs_isolation
from tests.autograder.helpers.execution import collect_cell_results, open_launcher
from tests.autograder.helpers.files import write_files

pytestmark = needs_isolation

SETUP = """
import multiprocessing as mp, os, pathlib, signal, subprocess, sys, time
fork = mp.get_context('fork')
"""
POOL = "with {}.Pool(2) as pool:\n    assert pool.map(abs, [-3]) == [3]"
PRIMITIVES = {
    "default_pool": POOL.format("mp"),
    "fork_pool": POOL.format("fork"),
    "spawn_pool": POOL.format("mp.get_context('spawn')"),
    "own_module": "import mine\nwith mp.Pool(1) as pool:\n    assert pool.apply(mine.get_size) == 3",
    "notebook_function": """
        def add(queue, lock, value):
            with lock:
                value.value += 1
            queue.put(3)
        queue, lock, value = fork.Queue(), fork.Lock(), fork.Value('i', 2)
        (process := fork.Process(target=add, args=(queue, lock, value))).start()
        assert (queue.get(), process.join(), value.value) == (3, None, 3)
    """,
    "manager": """
        with mp.Manager() as manager, mp.Pool(1) as pool:
            shared = manager.list()
            pool.apply(shared.append, (3,))
            assert list(shared) == [3]
    """,
    "connection_as_argument": """
        reader, writer = mp.Pipe()
        with mp.Pool(1) as pool:
            pool.apply(writer.send, (3,))
        assert reader.recv() == 3
    """,
    "shared_memory": """
        from multiprocessing.shared_memory import ShareableList
        shared = ShareableList([0])
        with mp.Pool(1) as pool:
            pool.apply(shared.__setitem__, (0, 3))
        assert shared[0] == 3
        shared.shm.unlink()
    """,
    "executor": """
        from concurrent.futures import ProcessPoolExecutor
        with ProcessPoolExecutor() as executor:
            assert executor.submit(abs, -3).result() == 3
    """,
    "worker_proc_entry": """
        import psutil
        with fork.Pool(1) as pool:
            assert 'VmRSS' in pool.apply(pathlib.Path('/proc/self/status').read_text)
            assert all(child.status() for child in psutil.Process().children())
    """,
    "terminate": """
        (process := mp.Process(target=time.sleep, args=(60,))).start()
        process.terminate()
        process.join()
        assert process.exitcode == -signal.SIGTERM
    """,
    "subprocess_timeout": """
        try:
            subprocess.run(['sleep', '60'], timeout=0.05)
        except subprocess.TimeoutExpired as error:
            timeout = error.timeout
        assert round(timeout, 1) <= 0.1
    """,
    "timeout_command": "assert subprocess.run(['timeout', '0.05', 'sleep', '60']).returncode == 124",
    "asyncio": """
        import asyncio
        server = await asyncio.start_unix_server(lambda reader, writer: writer.write(b'3'), 's')
        reader, writer = await asyncio.open_unix_connection('s')
        assert await reader.read(1) == b'3'
    """,
}
LIBRARIES = {
    "set_start_method": "mp.set_start_method('spawn')\n" + POOL.format("mp"),
    "joblib": """
        import joblib, numpy as np
        pids = joblib.Parallel(2)(joblib.delayed(lambda _: os.getpid())(np.zeros(10**6)) for _ in 'ab')
        assert os.getpid() not in pids
    """,
    "bvlib_in_a_worker": """
        from bvlib.datasets import mice
        assert len(joblib.Parallel(2)([joblib.delayed(mice)(3)])[0][0]) == 3
    """,
    "cross_val_score": """
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.model_selection import cross_val_score
        X, model = np.arange(20.0)[:, None], RandomForestRegressor(2, n_jobs=-1)
        assert len(cross_val_score(model, X, X[:, 0], cv=2, n_jobs=2)) == 2
    """,
    "decompose_data": """
        import bvlib
        assert bvlib.decompose_data(model, X, X[:, 0], X, X[:, 0], n_rounds=4, n_jobs=2).variance > 0
    """,
}


def list_failures(directory, platform, sources):
    files = write_files(directory, {"mine.py": "def get_size():\n    return 3"})
    with open_launcher(directory, platform=platform) as launcher:
        results = collect_cell_results(launcher, [SETUP, *sources.values()], files)[1:]
    return {
        name: result for name, result in zip(sources, results, strict=True) if not result.finished
    }


@pytest.mark.parametrize("platform", ["native", "abi_1"])
def test_multiprocessing_primitives_succeed(tmp_path, monkeypatch, platform):
    if platform == "native":  # Too long a path for a socket.
        (long_path := tmp_path / ("t" * 60)).mkdir()
        monkeypatch.setattr("tempfile.tempdir", str(long_path))
    assert list_failures(tmp_path, platform, PRIMITIVES) == {}


def test_libraries_start_workers(tmp_path):
    assert list_failures(tmp_path, "native", LIBRARIES) == {}


def test_joblib_runs_serially_without_a_supervisor(tmp_path):
    source = (
        "import joblib\nassert joblib.Parallel(2)([joblib.delayed(os.getpid)()]) == [os.getpid()]"
    )
    assert list_failures(tmp_path, "unsupervised", {"joblib": source}) == {}
