"""Runs `python -m tollint` without paying for the interpreter's start and the imports each time.

As a script, this is a server that imports all of tollint, runs none of it, and forks for each command.
It lacks a test's folder and variables, so code that reads those while it is imported fails its tests.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import ExitStack, suppress
from importlib import import_module

LIBRARIES = ("encodings.idna", "git", "jsonschema", "rapidfuzz.process", "tomlkit")
"""What tollint imports only when it needs it."""

READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "HOME", "PATH", "GIT_PYTHON_", "COVERAGE_")
"""The variables that the interpreter, or GitPython's import, reads once."""


def _start_variables(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


class Launcher:
    """Servers take turns, so that runs which a test compares still differ in their hash seeds."""

    def __init__(self, env):
        self._env = _start_variables(env)
        self._idle = deque(_Server(self._env) for _ in range(3))

    def can_fork(self, env):
        """Windows has no fork, and the system libraries of macOS are not safe after one."""
        wanted = sys.platform == "linux" and not env.get("TOLLINT_TEST_PROCESSES")
        return wanted and _start_variables(env) == self._env

    def run(self, arguments, cwd, env, stdin=b"", timeout=120):
        """The exit status, stdout and stderr of a command."""
        try:
            server = self._idle.popleft() if self.can_fork(env) else None
        except IndexError:  # other threads have them all
            server = None
        if server is None:
            command = [sys.executable, "-m", "tollint", *arguments]
            done = subprocess.run(
                command, cwd=cwd, env=env, input=stdin, capture_output=True, timeout=timeout
            )
            return done.returncode, done.stdout, done.stderr
        try:
            return server.run(arguments, cwd, env, stdin, timeout)
        finally:
            self._idle.append(server)

    def close(self):
        """Waits for the servers, which makes their children's processor time count as ours."""
        for server in self._idle:
            server.close()


class _Server:
    def __init__(self, env):
        self._env = env
        self._process = None

    def _start(self):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                cwd="/",
                env=self._env,
                pass_fds=[theirs.fileno()],
                # The children inherit `sys.stdout` and the like, which must have been made for pipes.
                **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
            )

    def _answer(self):
        answer = self._socket.recv(32)
        assert answer, f"the fork server has ended: {self.close()}"
        return int(answer)

    def run(self, arguments, cwd, env, stdin, timeout):
        if not self._process:
            self._start()
        env = {name: os.fspath(value) for name, value in env.items()}
        with ExitStack() as ours:
            (their_in, our_in), (our_out, their_out), (our_err, their_err) = (os.pipe() for _ in range(3))
            pipes = [
                ours.enter_context(open(end, mode, buffering=0))
                for end, mode in ((our_in, "wb"), (our_out, "rb"), (our_err, "rb"))
            ]
            with ExitStack() as theirs:
                order = theirs.enter_context(open(os.memfd_create("order"), "w"))
                print(json.dumps([arguments, os.path.abspath(cwd), env]), file=order, flush=True)
                for end in (their_in, their_out, their_err):
                    theirs.callback(os.close, end)
                socket.send_fds(self._socket, [b"run"], [their_in, their_out, their_err, order.fileno()])
            child = self._answer()
            try:
                out, err = _communicate(*pipes, stdin, arguments, timeout)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                self.close()
                raise
        return self._answer(), out, err

    def close(self):
        process, self._process = self._process, None
        if process:
            self._socket.close()
            return process.communicate()[1].decode()
        return None


def _communicate(stdin, stdout, stderr, given, arguments, timeout):
    deadline, given = time.monotonic() + timeout, memoryview(given)
    received = {stdout: bytearray(), stderr: bytearray()}
    os.set_blocking(stdin.fileno(), False)
    with selectors.DefaultSelector() as selector:
        selector.register(stdin, selectors.EVENT_WRITE)
        for pipe in received:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(arguments, timeout)
            for (pipe, *_), _ in selector.select(deadline - time.monotonic()):
                if pipe is stdin:
                    try:
                        more = given = given[pipe.write(given) or 0 :]
                    except BrokenPipeError:
                        more = None
                else:
                    received[pipe] += (more := pipe.read(1 << 16))
                if not more:
                    selector.unregister(pipe)
                    pipe.close()
    return map(bytes, received.values())


def _preload():
    import tollint

    modules = [module.name for module in pkgutil.walk_packages(tollint.__path__, "tollint.", lambda _: None)]
    for name in [*LIBRARIES, *modules]:
        if name != "tollint.__main__":
            with suppress(Exception):  # a command that needs the module meets the same error
                import_module(name)


def _serve(connection):
    """Returns only in a child, with the descriptors that were sent for it."""
    while descriptors := socket.recv_fds(connection, 32, 4)[1]:
        if not (child := os.fork()):
            connection.close()
            return descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            connection.send(b"%d" % child)
        finally:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        connection.send(b"%d" % status)
    os._exit(0)


def _be_tollint(*descriptors):
    for number, descriptor in enumerate(descriptors[:3]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with open(descriptors[3], "rb") as order:
        order.seek(0)
        sys.argv[1:], cwd, env = json.load(order)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, os.getcwd())
    try:
        runpy.run_module("tollint", run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if not isinstance(stop.code, int):
            raise
        # Python's own way out would also take every module apart, which costs more than most commands.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(stop.code)


if __name__ == "__main__":
    gc.disable()
    _preload()
    gc.freeze()
    gc.enable()
    _be_tollint(*_serve(socket.socket(fileno=int(sys.argv[1]))))
