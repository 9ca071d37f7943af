"""Runs heavy work in other processes. In the server's own, it would hold up every vote."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import loky

from calibration.analysis.findings import Findings
from calibration.errors import InputError
from calibration.store.database import Database, connect, default_path
from calibration.store.loading import load_study
from calibration.store.studies import StudyInfo

Result = TypeVar("Result")
_pools: dict[str, Any] = {}
_starting = threading.Lock()
_loaded: dict[int, Findings] = {}


def ask(study: StudyInfo, question: Callable[[Findings], Result]) -> Result:
    """Puts a question to findings no older than `study`. So a page's questions share them, though votes go on."""
    answer: Result = _result("questions", _answer, default_path(), study, question)
    return answer


def run(job: Callable[[Database], Result]) -> Result:
    """For long writes, which get a process of their own so that pages stay quick meanwhile."""
    result: Result = _result("jobs", _run, default_path(), job)
    return result


async def formatted(job: Callable[[], Result]) -> Result:
    """For reviewers' long items. Its process starts when the first is asked for."""
    try:
        future = await asyncio.to_thread(_pool("formatting").submit, job)
        result: Result = await asyncio.wrap_future(future)
    except loky.BrokenProcessPool as error:
        _pools.pop("formatting", None)
        raise InputError("The item could not be prepared.") from error
    return result


def start(job: Callable[[Database], Result]) -> "Future[Result]":
    """For work that waits on the API. It gets a process to itself, which outlives the page but not the server."""
    pool = loky.ProcessPoolExecutor(1, initializer=_settle_in, initargs=(os.getpid(), "api"))
    future: Future[Result] = pool.submit(_run, default_path(), job)
    name = f"api {id(future)}"
    _pools[name] = pool
    future.add_done_callback(lambda _: threading.Thread(target=_retire, args=(name,)).start())
    return future


def _retire(name: str) -> None:
    if pool := _pools.pop(name, None):
        pool.shutdown()


def warm_up() -> None:
    for name in ("questions", "jobs"):
        _pool(name).submit(_import_libraries, name)


def stop() -> None:
    while _pools:
        _, pool = _pools.popitem()
        pool.shutdown(kill_workers=True)


def _pool(name: str) -> Any:
    with _starting:
        if name not in _pools:
            _pools[name] = loky.ProcessPoolExecutor(1, initializer=_settle_in, initargs=(os.getpid(), name))
        return _pools[name]


def _result(name: str, *call: Any) -> Any:
    try:
        return _pool(name).submit(*call).result()
    except loky.BrokenProcessPool as error:
        _pools.pop(name, None)
        raise InputError("The work was cut off, perhaps for lack of memory. Nothing was lost; try again.") from error


def _settle_in(server: int, name: str) -> None:
    def leave_with_the_server() -> None:
        while os.getppid() == server:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=leave_with_the_server, daemon=True).start()
    # Jobs keep their priority: they take the write lock, which votes wait for.
    if name in ("questions", "formatting") and hasattr(os, "nice"):
        os.nice(10)


def _import_libraries(name: str) -> None:
    import_module("sklearn.metrics" if name == "questions" else "calibration.store.importing")


def _answer(path: Path, study: StudyInfo, question: Callable[[Findings], Result]) -> Result:
    earlier = _loaded[study.id].study if study.id in _loaded else None
    if earlier is None or earlier.revision < study.revision:
        _loaded.clear()
        with connect(path) as db:
            _loaded[study.id] = Findings(load_study(db, study.id, earlier))
    return question(_loaded[study.id])


def _run(path: Path, job: Callable[[Database], Result]) -> Result:
    with connect(path) as db:
        return job(db)
