"""Runs a command, and writes its status, seconds and peak memory to a file: `stopwatch.py FILE COMMAND...`.

The kernel counts a parent's memory into its child's peak. So commands are started from this small process,
and not from the one that holds the workloads.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
wall = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(report, "w") as file:
    print(os.waitstatus_to_exitcode(status), wall, usage.ru_utime + usage.ru_stime, peak, file=file)
