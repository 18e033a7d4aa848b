"""A damaged file is imported and checked, or refused. It never gives a traceback."""

import random

import pytest

from tests.imports.damage import DAMAGE, is_imported


@pytest.mark.parametrize("ending", DAMAGE)
def test_damaged_files(ending):
    assert {is_imported(DAMAGE[ending](random.Random(seed)), ending) for seed in range(60)} == {False, True}


def test_a_function_that_lacks_its_argument():
    # The CASE is still read by itself when the statement around it cannot be.
    assert is_imported(b"WITH c AS (SELECT min() AS a FROM t) SELECT CASE WHEN a > 1 THEN 1 ELSE 2 END FROM c", "sql")
    assert not is_imported(b"SELECT CASE WHEN abs() > 1 THEN 1 ELSE 2 END FROM t", "sql")
