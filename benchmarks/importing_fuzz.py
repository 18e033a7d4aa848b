"""Import and check damaged files until the time is up: python -m benchmarks.importing_fuzz sql --seconds 300"""

import argparse
import faulthandler
import random
import time
import traceback
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path

# The tests' helpers have no annotations.
damage = import_module("tests.imports.damage")
_SECONDS_OF_A_HANG = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("endings", nargs="+", choices=list(damage.DAMAGE))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="every third file is one of its .sql or .dmn files, damaged")
    given = parser.parse_args()
    found = (each for each in given.folder.rglob("*") if each.stat().st_size < 20_000) if given.folder else ()
    real = sorted(each for each in found if each.suffix[1:] in {"sql", "dmn"}.intersection(given.endings))
    totals: Counter[str] = Counter()
    slowest, deadline = (0.0, 0), time.monotonic() + given.seconds
    for seed in count(given.seed):
        if time.monotonic() > deadline:
            break
        faulthandler.dump_traceback_later(_SECONDS_OF_A_HANG, exit=True)
        start, rng = time.process_time(), random.Random(seed)
        if real and seed % 3 == 0:
            path = rng.choice(real)
            ending, content = path.suffix[1:], damage.DAMAGE[path.suffix[1:]](rng, path.read_text("utf-8", "replace"))
        else:
            content = damage.DAMAGE[ending := given.endings[seed % len(given.endings)]](rng)
        try:
            totals["imported" if damage.is_imported(content, ending) else "refused"] += 1
        except Exception:
            totals["FAILED"] += 1
            print(f"seed {seed}: {traceback.format_exc(limit=-3)}", flush=True)
        slowest = max(slowest, (time.process_time() - start, seed))
    print(f"{dict(totals)} in {time.process_time():.0f} s of CPU")
    print(f"The slowest took {slowest[0]:.1f} s, at seed {slowest[1]}.")
    raise SystemExit(totals["FAILED"] > 0)


if __name__ == "__main__":
    main()
