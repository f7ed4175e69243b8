from dataclasses import astuple, fields, make_dataclass, replace

from tournament.engine.engine import compute_program_key
from tournament.process.program_config import ProgramConfig

CONFIG = ProgramConfig("make", "./main")


def test_the_key_is_independent_of_class_and_field_names():
    values = astuple(CONFIG)
    renamed_type = make_dataclass("Renamed", [f"field_{index}" for index in range(len(values))])
    assert compute_program_key("a", renamed_type(*values)) == compute_program_key("a", CONFIG)


def test_the_key_depends_on_the_bundle_and_on_every_field():
    configs = [CONFIG, *(replace(CONFIG, **{field.name: "changed"}) for field in fields(CONFIG))]
    keys = {compute_program_key(digest, config) for digest in "ab" for config in configs}
    assert len(keys) == 2 * len(configs)
