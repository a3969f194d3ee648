"""The nested subtrees of cost-complexity pruning."""

from nprpy._core.result import Result
from nprpy._core.types import Floats, Ints


class TreeSequence(Result):
    """Subtrees by number of leaves, each with its cost and the complexity at which it is best."""

    size: Ints
    dev: Floats
    k: Floats
    method: str

    def _report(self) -> str:
        return super()._report() + '\nattr(,"class")\n[1] "prune"         "tree.sequence"'
