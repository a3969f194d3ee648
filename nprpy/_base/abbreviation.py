"""Short forms of names, for labels."""

from collections import Counter
from collections.abc import Sequence


def abbreviate(names: Sequence[str], length: int) -> list[str]:
    """R's ``abbreviate``: names cut to `length`, or to as much more as keeps them distinct."""
    short = [_shorten(name, length) for name in names]
    for longer in range(length + 1, max(map(len, names), default=0) + 1):
        counts = Counter(short)
        if len(counts) == len(short):
            break
        pairs = zip(names, short, strict=True)
        short = [_shorten(name, longer) if counts[text] > 1 else text for name, text in pairs]
    return short


def _shorten(name: str, length: int) -> str:
    """Drop vowels, then other small letters, then the rest: from the right, and never initials."""
    if len(name.strip()) <= length:
        return name.strip()
    words = [list(word) for word in name.split()]
    excess = sum(map(len, words)) - length
    is_vowel = "aeiou".__contains__
    stages = (is_vowel, True), (is_vowel, False), (str.islower, False), (str.isprintable, False)
    for droppable, only_last in stages:
        for word in reversed(words):
            for i in range(len(word) - 1, max(len(word) - 2, 0) if only_last else 0, -1):
                if excess > 0 and droppable(word[i]):
                    del word[i]
                    excess -= 1
    return "".join(map("".join, words))
