"""Classification and regression trees, as R's package tree."""

from nprpy._tree.control import tree_control
from nprpy._tree.cv import cv_tree
from nprpy._tree.fit import tree
from nprpy._tree.model import misclass_tree, print_tree
from nprpy._tree.plots import partition_tree, plot_tree, text_tree
from nprpy._tree.prune import prune_misclass, prune_tree, snip_tree

__all__ = [
    "cv_tree",
    "misclass_tree",
    "partition_tree",
    "plot_tree",
    "print_tree",
    "prune_misclass",
    "prune_tree",
    "snip_tree",
    "text_tree",
    "tree",
    "tree_control",
]
