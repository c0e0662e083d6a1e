"""Runs the tests whose names contain an argument, or all. Start it through ../run."""

import sys
import unittest
from pathlib import Path

loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{part}*" for part in sys.argv[1:]] or None
tests = loader.discover(Path(__file__).parent)
result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(tests)

# A test with several failing subtests counts once.
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
print(f"{result.testsRun - failed} passed, {failed} failed")
sys.exit(failed > 0 or result.testsRun == 0)
