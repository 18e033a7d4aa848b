import pytest

import rulegen
from rulegen.targets import TARGETS


@pytest.mark.parametrize("target", [name for name in TARGETS if name != "dbt"])
def test_every_target_is_known_by_its_ending_and_replaces_only_its_own_exports(tmp_path, motor, target):
    file = tmp_path / f"motor{TARGETS[target].endings[0]}"
    first = rulegen.export(motor, output=file)
    assert rulegen.export(motor, target, output=file) == first
    file.write_text("mine\n" * 9 + first, encoding="utf-8")
    with pytest.raises(rulegen.RulegenError, match="--force"):
        rulegen.export(motor, output=file)
