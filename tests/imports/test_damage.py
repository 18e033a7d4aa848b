"""A damaged file is imported and checked, or refused. It never gives a traceback."""

import random

import pytest

from tests.imports.damage import DAMAGE, is_imported


@pytest.mark.parametrize("ending", DAMAGE)
def test_damaged_files(ending):
    assert {is_imported(DAMAGE[ending](random.Random(seed)), ending) for seed in range(60)} == {False, True}
