"""What memory does to investigations: python -m tests.benchmarks.learning [--recordings PATH]

Without PATH the incidents are generated. PATH holds cases/ and answers.json, which gives each case's
root_cause_service, fault_type and system.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.home import in_a_home


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=Path)
    parser.add_argument("--incidents", type=int, default=200, help="how many to replay, at most")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=("memory", "control", "planted"), help="beside `off`")
    parser.add_argument("--home", type=Path, help="keep the database here, to read the notes and reports")
    parser.add_argument("--verbose", action="store_true", help="print a line for each incident")
    options = parser.parse_args()

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(in_a_home(options.home))
        from tests.benchmarks.learning import incidents, replays, tables

        if options.recordings:
            stream = incidents.recorded(options.recordings, options.incidents)
        else:
            stream = incidents.generated(scratch, options.incidents, options.seed)
        replayed = replays.side_by_side(
            stream, options.only, activate_all=bool(options.recordings), verbose=options.verbose
        )
        tables.show(replayed)


main()
