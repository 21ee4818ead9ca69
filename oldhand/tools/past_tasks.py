"""Find the past tasks that edited the files that a request will probably need."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oldhand.store.index.memory_text import files_of
from oldhand.store.index.ranking import Hit
from oldhand.store.store import Store
from oldhand.text.stems import stems

Scores = NDArray[np.float64]

_CANDIDATES = 150
_VOTERS = 20
_REQUEST_CHARACTERS = 4_000
_PATH_WEIGHT, _NAMED_WEIGHT = 0.5, 2.0
_TEMPERATURE = 0.5


def past_tasks(store: Store, request: str, limit: int) -> list[Hit]:
    request = request[:_REQUEST_CHARACTERS]
    tasks = store.index.shortlist(request, max(_CANDIDATES, limit), tasks=True)
    if not tasks:
        return []
    title, files = request.strip().split("\n")[0], [files_of(task) for task in tasks]
    query = Counter(stems(f"{request} {title} {title}"))
    votes = [
        _standard(_bm25(query, [f"{task.description} " * 3 + task.body for task in tasks])),
        _PATH_WEIGHT * _standard(_bm25(query, [" ".join(own) for own in files])),
        _NAMED_WEIGHT * _named(request, files),
        _standard(np.array(store.index.gist_likeness([title, request], tasks))),
    ]
    chosen = [tasks[number] for number in _cover(_standard(np.sum(votes, axis=0)), files, limit)]
    # The order is the votes'. The fits, handed out in that order, place tasks among other hits.
    hits = store.index.rank(request, chosen)
    by_key = {hit.memory.key: hit for hit in hits}
    return [
        Hit(task, place.fit, by_key[task.key].similarity)
        for task, place in zip(chosen, hits, strict=False)
        if task.key in by_key
    ]


def _bm25(query: Counter[str], texts: Sequence[str]) -> Scores:
    counts = [Counter(stems(text)) for text in texts]
    lengths = np.array([count.total() for count in counts])
    damping = 1.2 * (0.25 + 0.75 * lengths / max(lengths.mean(), 1))
    scores = np.zeros(len(texts))
    for term, asked in query.items():
        times = np.array([count.get(term, 0) for count in counts])
        held = np.count_nonzero(times)
        rarity = math.log(1 + (len(texts) - held + 0.5) / (held + 0.5))
        scores += rarity * (1 + math.log(asked)) * 2.2 * times / (times + damping)
    return scores


def _named(request: str, files: Sequence[Sequence[str]]) -> Scores:
    """1 where the request names an edited file, as `sql/query` or `sql.query`."""
    chains = re.findall(r"(?<![\w-])[\w-]++(?:(?:[./\\]|::)[\w-]++)+", request)
    pairs = {pair for chain in chains for pair in itertools.pairwise(re.split(r"[./\\:]+", chain))}
    ends = ({tuple(re.sub(r"\.\w+$", "", f).split("/")[-2:]) for f in own} for own in files)
    return np.array([float(bool(pairs & own)) for own in ends])


def _cover(fused: Scores, files: Sequence[Sequence[str]], limit: int) -> list[int]:
    """The best tasks vote for their files; each pick adds the most votes not yet covered."""
    order = [int(number) for number in np.argsort(-fused, kind="stable")]
    voters, votes = order[:_VOTERS], defaultdict[str, float](float)
    weights = {n: math.exp((fused[n] - fused.max()) / _TEMPERATURE) for n in voters}
    # A task that edited nothing stands for itself, or it could never be picked.
    stakes = {n: files[n] or [f"\0{n}"] for n in voters}
    for number in voters:
        for file in stakes[number]:
            votes[file] += weights[number] / len(stakes[number])
    picked: list[int] = []
    while voters and len(picked) < limit:
        picked.append(max(voters, key=lambda n: sum(votes[file] for file in stakes[n])))
        voters.remove(picked[-1])
        votes.update(dict.fromkeys(stakes[picked[-1]], 0.0))
    return [*picked, *order[_VOTERS:]][:limit]


def _standard(scores: Scores) -> Scores:
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-9))
