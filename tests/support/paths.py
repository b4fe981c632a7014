"""Where things are."""
import os
import platform
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/cases"
BUILD = ROOT / "build"
PREFIX = Path(os.environ.get("MPIGUARD_TEST_PREFIX", BUILD / "install")).resolve()
MPIGUARD = PREFIX / "bin/mpiguard"
PRELOAD = PREFIX / "lib/libmpiguard.so"
IS_EMULATED = "MPIGUARD_TEST_EMULATED" in os.environ  # by scripts/arm
IS_EMULATED_MACHINE = os.environ.get("MPIGUARD_TEST_EMULATED") == "machine"  # with its own kernel
IS_X86_64 = platform.machine() == "x86_64" and not IS_EMULATED
PROGRAM_CACHE = BUILD / "test-programs"
