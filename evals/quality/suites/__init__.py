"""Each suite is a function from a system and a data folder to named figures."""

from evals.quality.suites import decisions, pairs, repair, said, situations, traps

SUITES = {
    "said": said.score,
    "decisions": decisions.score,
    "situations": situations.score,
    "traps": traps.score,
    "pairs": pairs.score,
    "repair": repair.score,
}
