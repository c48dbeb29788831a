"""Running training's sessions under MicroPython, which gives CPython's answers far sooner."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain import micropython
from caseplan_host.toolchain.build import Tailoring
from caseplan_host.toolchain.mpy import counting_package
from caseplan_host.training import session

_HEAP = 96 << 20


@cache
def server(counted: bool) -> Callable[..., Any]:
    """A function that does what `serve` of session.py does."""
    try:
        interpreter = replace(micropython(), tailoring=Tailoring(counted=counted))
        command, environment = interpreter.invocation(Path(session.__file__), heap=_HEAP)
    except InputError as error:
        if not counted:
            note(f"{error}.\nTraining goes on without MicroPython, more slowly.")
            return partial(session.serve, {})
        command = [sys.executable, "-Pu", session.__file__]
        environment = {**os.environ, "PYTHONPATH": str(counting_package())}
    lock = threading.Lock()
    running: list[subprocess.Popen[bytes]] = []

    def stop() -> None:
        for process in running:
            process.kill()
            process.communicate()
        server.cache_clear()

    def call(*arguments: object) -> Any:
        (process,) = running
        assert process.stdin and process.stdout
        text = json.dumps(arguments, ensure_ascii=False).encode()
        with lock:
            try:
                process.stdin.write(b"%d\n%s" % (len(text), text))
                process.stdin.flush()
                error, value = json.loads(process.stdout.readline())
            except BaseException:  # or the next call would get this one's answer
                stop()
                raise
        if error:
            raise ValueError(error)
        return value

    pipe = subprocess.PIPE
    running.append(
        subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, start_new_session=True)
    )
    atexit.register(lambda: running[0].returncode is None and stop())
    return call
