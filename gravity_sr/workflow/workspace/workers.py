"""Run pieces in this process, on local dask workers, or on a dask cluster."""

import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from gravity_sr.errors import GravityError
from gravity_sr.workflow.workspace.pieces import Piece

WORTH_WORKERS_SECONDS = 60
"""Less work than this is over sooner than local workers could repay their start."""

MOST_THREADS = 4

WORKER_BYTES = 2e9
WORKER_GPU_BYTES = 2e9
"""A CUDA context and the networks take about half of this."""

WORKERS_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
MALLOC = {"MALLOC_MMAP_THRESHOLD_": 16 << 20, "MALLOC_TRIM_THRESHOLD_": 64 << 20}
"""With dask's own setting, glibc would fault in every array afresh."""

_ONE_AT_A_TIME = threading.Lock()


def _build_on_worker(piece: Piece, target: Path, threads: dict[str, int]) -> None:
    """Build with the worker's share of its host. Thread limits are per process, hence the lock."""
    from distributed import get_worker

    if not target.parent.is_dir():
        raise GravityError(f"{target.parent}: a worker cannot see it; workers must share a disk")
    share = threads.get(get_worker().address, 1)
    with _ONE_AT_A_TIME, threadpool_limits(share):
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(share)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(share)
        piece.build(target)


def _on_threads(jobs: list[tuple[Piece, Path]]) -> Iterator[None]:
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        for future in as_completed([pool.submit(piece.build, target) for piece, target in jobs]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _host_and_cores() -> tuple[str, int]:
    from socket import gethostname

    from dask.system import CPU_COUNT

    return gethostname(), CPU_COUNT


class Workers:
    """`count` local processes, or the cluster at `scheduler`. None picks a count by the work.

    `free_gpu_bytes` is given if the local processes will share a GPU.
    """

    def __init__(
        self,
        count: int | None = 1,
        scheduler: str | None = None,
        free_gpu_bytes: Callable[[], int] | None = None,
    ) -> None:
        self.count, self.scheduler, self.free_gpu_bytes = count, scheduler, free_gpu_bytes
        self._client: Any = None
        self._resources = ExitStack()

    def close(self) -> None:
        """Stop local workers, or leave the cluster."""
        self._resources.close()
        self._client = None

    def build(
        self, jobs: list[tuple[Piece, Path]], seconds: float, *, here: bool = False
    ) -> Iterator[None]:
        """Build each piece into its folder, yielding as each ends. `seconds` guesses the work.

        `here` keeps them in this process, where they share threads unless one worker is asked for.
        """
        small = self.count is None and seconds < WORTH_WORKERS_SECONDS
        if not here and (self.scheduler or not (self.count == 1 or small)):
            if jobs:
                yield from self._scatter(iter(jobs))
        elif self.count == 1 or len(jobs) < 2:
            for piece, target in jobs:
                piece.build(target)
                yield
        else:
            yield from _on_threads(jobs)

    def _scatter(self, jobs: Iterator[tuple[Piece, Path]]) -> Iterator[None]:
        import distributed

        if self.free_gpu_bytes:
            self.free_gpu_bytes()  # This gives back what training in this process has taken.
        client = self.client()
        threads = self._threads()
        running = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in islice(jobs, count):
                running.add(client.submit(_build_on_worker, *job, threads, pure=False))

        submit(4 * max(len(threads), 16))
        try:
            for future in running:
                yield future.result()
                submit(1)
        except distributed.KilledWorker as error:
            raise GravityError(
                "one piece of work keeps killing its worker, probably for lack of memory; "
                "lower `workers` or `tile_degrees` and run again"
            ) from error

    def _threads(self) -> dict[str, int]:
        """Divide each host's cores among its workers."""
        hosts = self.client().run(_host_and_cores, on_error="ignore")
        sharing, asked = Counter(host for host, _ in hosts.values()), self.client().nthreads()
        return {
            worker: max(min(cores // sharing[host], asked.get(worker, 1)), 1)
            for worker, (host, cores) in hosts.items()
        }

    def _local_cluster(self) -> Any:
        """Start workers. dask sets their one-thread limits in our own environment, so undo that."""
        import dask.config
        from distributed import LocalCluster
        from distributed.system import MEMORY_LIMIT

        limits = [_host_and_cores()[1], int(MEMORY_LIMIT / WORKER_BYTES)]
        if self.free_gpu_bytes:
            limits.append(int(self.free_gpu_bytes() / WORKER_GPU_BYTES))
        before = os.environ.copy()
        try:
            with dask.config.set({f"{WORKERS_ENVIRONMENT}.{k}": v for k, v in MALLOC.items()}):
                return LocalCluster(
                    n_workers=self.count or max(min(limits), 1),
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                    memory_limit=0,
                    silence_logs=logging.CRITICAL,
                )
        finally:
            for name in os.environ.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)

    def client(self) -> Any:
        """Return the dask client, connecting or starting workers at first use."""
        from distributed import Client

        if self._client is None:
            address = self.scheduler or self._resources.enter_context(self._local_cluster())
            try:
                self._client = Client(address, timeout=15, set_as_default=False)
            except (OSError, ValueError) as error:
                raise GravityError(f"scheduler {self.scheduler}: no answer ({error})") from error
            self._resources.callback(self._client.close)
        return self._client
