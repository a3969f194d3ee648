"""Port an R script to Python. Checking the port runs the script twice."""

import argparse
import sys
from pathlib import Path

from nprpy.port.passes import port


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m nprpy.port", description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--no-run", action="store_true")
    options = parser.parse_args(arguments)
    result = port(options.script.read_text(encoding="utf-8-sig"), run=not options.no_run)
    options.out.write_text(result.text("Ported from R."), encoding="utf-8")
    for line, reason in result.refusals:
        print(f"line {line}: {reason}", file=sys.stderr)
    sys.exit(bool(result.refusals))


if __name__ == "__main__":
    main()
