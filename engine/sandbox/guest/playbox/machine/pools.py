"""Pools of threads, which do each piece of work as it is handed to them."""

from playbox.machine.system import impossible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

type Work = Callable[..., Any]


def patch_executor(thread: Any) -> None:
    def submit(executor: Any, fn: Work, /, *args: Any, **kwargs: Any) -> Any:
        if executor._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if not hasattr(executor, "_context"):
            executor._context = executor._create_worker_context()
            executor._context.initialize()
        future = thread._base.Future()
        thread._WorkItem(future, executor._resolve_work_item_task(fn, args, kwargs)).run(executor._context)
        return future

    thread.ThreadPoolExecutor.submit = submit


class Result:
    def __init__(self, work: Callable[[], Any], callback: Work | None, error_callback: Work | None) -> None:
        self._value: Any = None
        self._error: Exception | None = None
        try:
            self._value = work()
        except Exception as error:
            self._error = error
        if (told := callback if self._error is None else error_callback) is not None:
            told(self._error or self._value)

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._error is None

    def wait(self, timeout: float | None = None) -> None:
        pass

    def get(self, timeout: float | None = None) -> Any:
        if self._error is not None:
            raise self._error
        return self._value


class ThreadPool:
    def __init__(self, processes: int | None = None, initializer: Work | None = None, initargs: Any = ()) -> None:
        self._is_open = True
        if initializer is not None:
            initializer(*initargs)

    def apply_async(
        self, func: Work, args: Any = (), kwds: Any = None, callback: Any = None, error_callback: Any = None
    ) -> Result:
        if not self._is_open:
            raise ValueError("Pool not running")
        return Result(lambda: func(*args, **(kwds or {})), callback, error_callback)

    def apply(self, func: Work, args: Any = (), kwds: Any = None) -> Any:
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func: Work, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        results = [self.apply_async(func, args) for args in iterable]
        return [result.get() for result in results]

    def map(self, func: Work, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return self.starmap(func, zip(iterable))

    def imap(self, func: Work, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return map(Result.get, [self.apply_async(func, (item,)) for item in iterable])

    imap_unordered = imap

    def starmap_async(
        self, func: Work, iterable: Any, chunksize: Any = None, callback: Any = None, error_callback: Any = None
    ) -> Result:
        return self.apply_async(self.starmap, (func, iterable), None, callback, error_callback)

    def map_async(
        self, func: Work, iterable: Any, chunksize: Any = None, callback: Any = None, error_callback: Any = None
    ) -> Result:
        return self.starmap_async(func, zip(iterable), None, callback, error_callback)

    def close(self) -> None:
        self._is_open = False

    terminate = close

    def join(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


AsyncResult = ApplyResult = MapResult = Result
Pool = impossible("multiprocessing.Pool")
