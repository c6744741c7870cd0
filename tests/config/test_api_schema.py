import pytest

from tests.benchmarks import api_schema


@pytest.mark.stack
def test_no_reply_is_a_server_error_or_differs_from_the_schema(tmp_path, migrated):
    migrated(tmp_path / "home")
    status, report = api_schema.run(tmp_path, "--phases", "fuzzing", "--max-examples", "5", "--seed", "1")
    assert status == 0, report
