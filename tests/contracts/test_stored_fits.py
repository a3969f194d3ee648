import gzip
import pickle

import pytest

from nprpy._core.result import Result
from nprpy.testing import assert_matches
from tests.contracts.cases import numbers, predictions
from tests.contracts.stored import FOLDER, result_classes, within

FILES = sorted(FOLDER.glob("*/*.pickle.gz"))


def test_every_result_class_has_a_stored_pickle():
    stored = {file.name.split(".")[0] for file in FILES}
    assert result_classes() - stored == set()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_it_loads_whole_prints_and_predicts(file):
    entry = pickle.loads(gzip.decompress(file.read_bytes()))
    result = entry["result"]
    for record in within(result):
        assert set(vars(record)) <= set(record._fields)
        assert all(hasattr(record, name) for name in record._fields)
    # A class that has gained a report of its own must still list the fields that it printed then.
    listed = entry["printed"].startswith("$") and not str(result).startswith("$")
    assert_matches(Result._report(result) if listed else str(result), entry["printed"])
    if entry["at"] is not None:
        assert_matches(numbers(predictions(result, entry["at"])), entry["predicted"])
