# The compiled binding to lorank.h; see write_binding.py.
from typing import Any

ffi: Any
lib: Any
