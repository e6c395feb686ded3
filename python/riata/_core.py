"""Loads the build of the extension that suits this processor. Its types are in _core.pyi."""

import os
from importlib import import_module
from importlib.util import find_spec

from riata._cpu import supported_variants

available_variants = [name for name in supported_variants() if find_spec(f"riata._core_{name}")]
instruction_set = os.environ.get("RIATA_ISA") or next(iter(available_variants), "baseline")
if instruction_set not in available_variants:
    raise ImportError(
        f"riata has no build for the instruction set {instruction_set!r} that this processor can "
        f"run. RIATA_ISA may be one of {available_variants}."
    )

_extension = import_module(f"riata._core_{instruction_set}")
globals().update({name: value for name, value in vars(_extension).items() if name[0] != "_"})
extension_file = _extension.__file__
