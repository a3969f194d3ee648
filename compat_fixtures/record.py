"""Store R's output beside each script here. Needs Rscript, or $RSCRIPT.

Usage: python compat_fixtures/record.py [FAMILY | FAMILY/NAME ...]
"""

import sys
from pathlib import Path

from nprpy.testing import record

HERE = Path(__file__).parent

if __name__ == "__main__":
    for choice in sys.argv[1:] or ["."]:
        path = HERE / choice
        for script in sorted(path.rglob("*.R")) if path.is_dir() else [path.with_suffix(".R")]:
            print(f"{script.relative_to(HERE)}: {len(record(script))} values")
