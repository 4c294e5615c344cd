"""The order of an engine's work on its GPU, and recording that work as a graph."""

import ctypes
import gc
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from cfrc_formats.base import DeviceError
from cfrc_runtime.devices.cuda.driver import CU, Context

Step = Callable[[], None]


class Resource:
    """Memory or a graph, which goes back to the driver once nothing refers to it."""

    def __init__(self, context: Context, handle: int, release: str) -> None:
        self.handle = handle
        weakref.finalize(self, _release, context, release, handle).atexit = False


def _release(context: Context, name: str, handle: int) -> None:
    with suppress(DeviceError):  # as after a fork, or a fault that has been reported
        context.call(name, handle)


class Stream:
    """All threads' work on one engine's buffers runs in the order in which it is asked for."""

    def __init__(self, context: Context) -> None:
        self.context, self._handle = context, 0  # the default stream, which is torch's too
        self._recording: dict[int, int] = {}  # by thread, the stream that takes its work instead
        self._steps: dict[int, list[Step]] = {}  # and what it has recorded

    @property
    def handle(self) -> int:
        return self._recording.get(threading.get_ident(), self._handle)

    def add(self, name: str, *arguments: object) -> None:
        """Make a call of the driver whose last parameter is a stream."""
        self.context.call(name, *arguments, self.handle)

    def wait(self) -> None:
        self.add("cuStreamSynchronize")

    def move_to(self, handle: int) -> None:
        """Go on in another library's stream, so that its work and ours take turns."""
        if handle != self._handle:
            self.wait()
            self._handle = handle

    def record(self, work: Step) -> Step:
        context, thread = self.context, threading.get_ident()
        self._recording[thread] = context.make("cuStreamCreate", CU.STREAM_NON_BLOCKING)
        self._steps[thread] = steps = list[Step]()
        try:
            with nothing_collected():
                self._begin_graph()
                try:
                    work()
                finally:
                    self._end_graph()
        finally:
            del self._steps[thread]
            context.call("cuStreamDestroy_v2", self._recording.pop(thread))

        def replay() -> None:
            for step in steps:
                step()

        return replay

    def between_graphs(self, call: Step) -> None:
        if (steps := self._steps.get(threading.get_ident())) is None:
            return call()
        try:
            self._end_graph()
        finally:
            self._begin_graph()
        return steps.append(call)

    def _begin_graph(self) -> None:
        mode = CU.STREAM_CAPTURE_MODE_THREAD_LOCAL
        self.context.call("cuStreamBeginCapture_v2", self.handle, mode)

    def _end_graph(self) -> None:
        context, graph = self.context, ctypes.c_void_p()
        try:
            context.call("cuStreamEndCapture", self.handle, ctypes.byref(graph))
            made = context.make("cuGraphInstantiateWithFlags", graph, 0)
        finally:
            if graph:
                context.call("cuGraphDestroy", graph)
        runnable = Resource(context, made, "cuGraphExecDestroy")
        self._steps[threading.get_ident()].append(
            lambda: self.add("cuGraphLaunch", runnable.handle)
        )


@contextmanager
def nothing_collected() -> Iterator[None]:
    """Freeing memory or an old graph in the middle of a recording would spoil it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
