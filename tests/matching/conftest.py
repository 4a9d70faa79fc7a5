import ctypes
import locale
import platform

import pytest


@pytest.fixture
def fnmatch():
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the harness links glibc, and this machine has another C library")
    function = ctypes.CDLL(None).fnmatch
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "C")  # the harness never leaves the C locale
    yield lambda glob, name: function(glob.encode(), name.encode(), 0) == 0
    locale.setlocale(locale.LC_ALL, before)
