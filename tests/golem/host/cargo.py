"""Builds the crates in the folder above."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent
WASM = "--target wasm32-unknown-unknown"
PRODUCTS = Path(os.environ["CARGO_TARGET_DIR"]) / "wasm32-unknown-unknown" / "debug"


def attempt(arguments):
    return subprocess.run(["cargo", *arguments.split()], cwd=ROOT, capture_output=True, text=True)


def cargo(arguments):
    done = attempt(arguments)
    assert done.returncode == 0, f"cargo {arguments}\n{done.stderr}"
    return done.stdout
