"""Run one job on a local Dask cluster. Needs `pip install "dask[distributed]"`."""

from decomposition import make_split
from distributed import Client, get_task_stream
from joblib import parallel_config
from sklearn.ensemble import RandomForestRegressor

from bvlib import decompose_data
from bvlib.problems import friedman

if __name__ == "__main__":
    model, split = RandomForestRegressor(), make_split(friedman(), 200, 200)
    serial_result = decompose_data(model, *split, n_rounds=12, random_state=0, n_jobs=1)
    client = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with client, parallel_config(backend="dask"), get_task_stream() as task_stream:
        distributed_result = decompose_data(model, *split, n_rounds=12, random_state=0, n_jobs=-1)
    print(
        len(task_stream.data),
        "tasks on",
        len({task["worker"] for task in task_stream.data}),
        "workers",
    )
    print("Identical to the serial result:", distributed_result.totals == serial_result.totals)
