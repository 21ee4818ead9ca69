"""Stems are stored in place of forgotten text, so they can never be computed again."""

from oldhand.text.stems import stems


def test_the_released_stems_stay():
    text = "Running migrations quickly retried the deployment classes; status libraries cached"
    released = "run migrat quick retry deploy class status library cach"
    assert stems(text) == released.split()
