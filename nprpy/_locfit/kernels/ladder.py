"""When to stop widening a window whose bandwidth is chosen by a local Cp."""

from nprpy._core.kernel import kernel
from nprpy._core.types import Bools, Floats, Ints

#: What a point remembers: its best bandwidth and that one's score, its last score, and for how many
#: steps the score has not fallen.
BEST, LOWEST, _PREVIOUS, _RISES = range(4)


@kernel
def follow_ladder(
    which: Ints,
    h: Floats,
    scores: Floats,
    residual_df: Floats,
    most_df: float,
    state: Floats,
    going: Bools,
) -> None:
    """Take the trials of the points `which`, rung by rung, until each is no longer `going`."""
    for trial in range(len(h)):
        k = trial % len(which)
        if not going[k]:
            continue
        own, score = state[which[k]], scores[trial]
        if score < own[LOWEST]:
            own[BEST], own[LOWEST] = h[trial], score
        own[_RISES], own[_PREVIOUS] = 0 if score < own[_PREVIOUS] else own[_RISES] + 1, score
        clearly_worse = residual_df[trial] >= 10 and score > 1.5 * own[LOWEST]
        going[k] = residual_df[trial] < most_df and own[_RISES] < (3 if clearly_worse else 10)
