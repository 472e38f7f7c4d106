"""What the fuzzers share: a clock, a watch for hangs, and a tally of outcomes.

A case passes if it succeeds or raises InputError. Any other exception, a warning that is not an
InputWarning, or a case that takes too long is a fault. `--seed N --cases 1` runs case N again.
"""

import argparse
import faulthandler
import itertools
import random
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from glassformer.common.errors import InputError, InputWarning

Case = Callable[[random.Random, Path], None]

_SLOW_CPU_SECONDS = 10
_HUNG_SECONDS = 600


def run(case: Case) -> int:
    """Run cases until the time is up, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--cases", type=int, help="stop after this many")
    options = parser.parse_args()
    faulthandler.enable()
    end = time.monotonic() + 60 * options.minutes
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.islice(itertools.count(options.seed), options.cases):
            if time.monotonic() > end:
                break
            outcome, detail = _attempt(case, seed, Path(folder))
            if detail and outcome not in outcomes:
                print(f"seed {seed}: {detail}", flush=True)
            outcomes[outcome] += 1
    print(f"{outcomes.total():,} cases: {dict(outcomes.most_common())}")
    return 0 if outcomes.keys() <= {"accepted", "refused"} else 1


def mutate_bytes(data: bytes, rng: random.Random, pieces: list[bytes]) -> bytes:
    """Flip, cut, repeat or insert, a few times over."""
    changed = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        start = rng.randrange(len(changed) + 1)
        stop = start + rng.choice([0, 1, 1, 3, 20, len(changed)])
        old = bytes(changed[start:stop])
        same_length = rng.randbytes(len(old)) if len(old) <= 20 else old
        changed[start:stop] = rng.choice(
            [b"", same_length, same_length, old * 2, rng.choice(pieces)]
        )
    return bytes(changed)


def _attempt(case: Case, seed: int, folder: Path) -> tuple[str, str]:
    faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True)
    start, outcome = time.process_time(), "accepted"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", InputWarning)
            case(random.Random(seed), folder)
    except (InputError, MemoryError):  # a damaged file may claim any size
        outcome = "refused"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        place = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
        return place, f"{place}: {str(error)[:300]}"
    spent = time.process_time() - start
    return ("slow", f"took {spent:.0f} s") if spent > _SLOW_CPU_SECONDS else (outcome, "")
