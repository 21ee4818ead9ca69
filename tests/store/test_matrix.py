import random

import numpy as np

from oldhand.store.index.matrix import Matrix


def test_it_finds_what_a_plain_comparison_finds_through_any_changes():
    chance, vectors = random.Random(0), np.random.default_rng(0)
    matrix, held = Matrix(), {}
    for _ in range(1_000):
        document, vector = chance.randrange(300), vectors.random(8, dtype=np.float32)
        if (action := chance.random()) < 0.7:
            matrix.add(document, vector)
            held[document] = vector
        elif action < 0.95:
            matrix.discard(document)
            held.pop(document, None)
        else:
            for taken, row in matrix.take(3).items():
                assert (row == held.pop(taken)).all()
        best = sorted(held, key=lambda d: -held[d] @ vector)[:5]
        assert set(matrix.nearest(vector, 5)) == set(best)
    assert len(held) > 128 and matrix.take(1_000).keys() == held.keys()
