"""One student's Python process, with its resource limits enforced from outside it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event

import psutil

from mlecourse.classroom.grading.channel import Channel, ChannelClosed
from mlecourse.classroom.grading.sandbox import list_library_directories

MAX_PROCESS_COUNT = 64
MAX_MESSAGE_BYTES = 32 * 2**20
POLL_SECONDS = 0.25
WALL_TIME_FACTOR = 20  # a call is stopped after this multiple of its timeout, however loaded the machine is
ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "PYTHON_CPU_COUNT": "1",
    "PYTHONUTF8": "1",
}


@dataclass(frozen=True)
class ResourceLimits:
    sandbox_command: list[str]  # empty for no sandbox
    timeout_seconds: float  # for each cell and each question
    memory_limit_mb: int
    cancelled: Event = field(default_factory=Event)


class KernelProcess:
    """A call through `channel` raises `ChannelClosed` with "time", "stall", "memory" or "crash".

    The timeout counts CPU time and time asleep, but not time spent waiting for a processor. "time" means that the CPU
    time alone reached most of it; "stall" is any other timeout, which the machine's load may have caused.
    """

    def __init__(self, limits: ResourceLimits) -> None:
        self._limits = limits
        self._memory_limit_bytes = limits.memory_limit_mb * 2**20
        self._directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._socket, child_socket = socket.socketpair()
        self._socket.settimeout(POLL_SECONDS)
        # Outside a sandbox the system would count all of the instructor's processes against the limit.
        arguments = map(str, (self._memory_limit_bytes, MAX_PROCESS_COUNT if limits.sandbox_command else 0))
        python_path = os.pathsep.join(list_library_directories())
        with child_socket:
            self._process = subprocess.Popen(
                [*limits.sandbox_command, sys.executable, "-m", "mlecourse.classroom.grading.kernel", *arguments],
                stdin=child_socket.fileno(),
                stdout=child_socket.fileno(),
                stderr=subprocess.DEVNULL,
                cwd=self._directory.name,
                env=ENVIRONMENT | {"HOME": self._directory.name, "PYTHONPATH": python_path},
                start_new_session=True,
            )
        self.channel = Channel(self._send, self._receive)
        self._cpu_seconds = self._idle_seconds = self._next_poll_time = 0.0
        self.set_timeout(limits.timeout_seconds)

    @property
    def used_seconds(self) -> float:
        return self._cpu_seconds + self._idle_seconds

    def set_timeout(self, seconds: float) -> None:
        """Restart the timeout for the calls that follow."""
        self._timeout_seconds = seconds
        self._start_cpu_seconds: float | None = None  # set by the next poll, so that earlier calls are not counted
        self._start_idle_seconds = self._idle_seconds
        self._wall_deadline = time.monotonic() + WALL_TIME_FACTOR * seconds

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._socket.close()
        self._directory.cleanup()

    def _send(self, line: bytes) -> None:
        remainder = memoryview(line)
        while remainder:
            with self._enforce_limits():
                remainder = remainder[self._socket.send(remainder) :]

    def _receive(self) -> bytes:
        line = bytearray()
        while not line.endswith(b"\n"):
            with self._enforce_limits():
                chunk = self._socket.recv(2**20)
                if not chunk:
                    raise ChannelClosed("crash")
                line += chunk
            if len(line) > MAX_MESSAGE_BYTES:
                raise ChannelClosed("memory")
        return bytes(line)

    @contextmanager
    def _enforce_limits(self) -> Iterator[None]:
        """Wrap one operation on the socket, which may time out."""
        if self._limits.cancelled.is_set():
            raise KeyboardInterrupt
        try:
            yield
        except TimeoutError:
            self._poll_processes(is_silent=True)
        except OSError:
            raise ChannelClosed("crash") from None
        else:
            if time.monotonic() > self._next_poll_time:
                self._poll_processes(is_silent=False)

    def _poll_processes(self, is_silent: bool) -> None:
        """Update the clocks and check the limits. `is_silent` means that nothing arrived for `POLL_SECONDS`."""
        self._next_poll_time = time.monotonic() + POLL_SECONDS
        with suppress(psutil.Error):
            parent = psutil.Process(self._process.pid)
            processes = [parent, *parent.children(recursive=True)]
            # The system limits each process separately, so their memory is summed here.
            memory_bytes = sum(process.memory_info().rss for process in processes)
            if len(processes) > MAX_PROCESS_COUNT or memory_bytes > self._memory_limit_bytes:
                raise ChannelClosed("memory")
            self._cpu_seconds = sum(sum(process.cpu_times()[:4]) for process in processes)
            if is_silent and psutil.STATUS_RUNNING not in (process.status() for process in processes):
                self._idle_seconds += POLL_SECONDS
        if self._start_cpu_seconds is None:
            self._start_cpu_seconds = self._cpu_seconds
        cpu_seconds = self._cpu_seconds - self._start_cpu_seconds
        idle_seconds = self._idle_seconds - self._start_idle_seconds
        if cpu_seconds + idle_seconds > self._timeout_seconds or time.monotonic() > self._wall_deadline:
            raise ChannelClosed("time" if cpu_seconds > 0.9 * self._timeout_seconds else "stall")
