"""A short run of properties.py, under the sanitisers."""
import pytest

from common import checked, full
from properties import READERS, check

SEEDS = range(60)


@full
@pytest.mark.parametrize("reader", READERS)
def test_a_transformed_output_is_right_or_refused(tmp_path, reader):
    refused, wrong = check(reader, SEEDS, tmp_path, checked)
    assert wrong == [] and 0 < refused < len(SEEDS)
