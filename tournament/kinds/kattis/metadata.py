"""The YAML files of a package, in the legacy format and in later ones."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    RootModel,
    ValidationError,
    model_validator,
)

from tournament.core.errors import UsageError
from tournament.core.text import decode_text, read_bytes
from tournament.course.settings import MAX_TIMEOUT_SECONDS

_CONSTANT_REFERENCE = re.compile(rb"\{\{([\w.]+)\}\}")
_YAML_NULLS = ("", "~", "null")

Seconds = Annotated[float, Field(gt=0, le=MAX_TIMEOUT_SECONDS)]
# The legacy format separates words by spaces, where later ones use a sequence.
Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: value.split() if isinstance(value, str) else value),
]
# Arguments by validator name. The key "" applies to every validator.
WordsByName = Annotated[
    dict[str, Words],
    BeforeValidator(lambda value: value if isinstance(value, dict) else {"": value}),
]
Variants = Annotated[
    dict[str, str],
    BeforeValidator(lambda value: {"value": value} if isinstance(value, str) else value),
]


class _YamlMap(BaseModel):
    """An unknown key is an error, since a mistyped one would change verdicts."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    ignored_keys: ClassVar[str] = ""  # valid keys that affect no verdict here

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, values: object) -> object:
        if not isinstance(values, dict):
            raise ValueError("expected a map of keys to values")
        return {
            key: value
            for key, value in values.items()
            if key not in cls.ignored_keys.split() and value not in _YAML_NULLS
        }


class TimeMultipliers(_YamlMap):
    ignored_keys = "time_limit_to_tle"
    ac_to_time_limit: Annotated[float, Field(ge=1)] = 2


class Limits(_YamlMap):
    """Sizes are in MiB. The defaults are the specification's typical ones."""

    ignored_keys = (
        "time_safety_margin code compilation_memory validation_passes visualizer_time "
        "generator_time"
    )
    time_limit: Seconds | None = None
    time_multiplier: Annotated[float, Field(ge=1)] = 5
    time_multipliers: TimeMultipliers = TimeMultipliers()
    time_resolution: Seconds = 1
    memory: PositiveInt = 2048
    output: PositiveInt = 8
    compilation_time: Seconds | None = None
    validation_time: Seconds = 60
    validation_memory: PositiveInt = 2048
    validation_output: PositiveInt = 8


class ProblemMetadata(_YamlMap):
    """problem.yaml."""

    ignored_keys = (
        "name uuid version author credits source source_url license rights_owner embargo_until "
        "keywords languages libraries grading scoring allow_file_writing"
    )
    problem_format_version: str = "legacy"
    type: Words = ()
    validation: Words = ()
    validator_flags: Words = ()
    limits: Limits = Limits()
    constants: dict[str, Variants] = {}

    @property
    def is_legacy(self) -> bool:
        return self.problem_format_version.startswith("legacy")

    @property
    def is_interactive(self) -> bool:
        return "interactive" in (*self.type, *self.validation)

    def substitute_constants(self, content: bytes) -> bytes:
        """Return `content` with each {{name}} or {{name.variant}} that is defined replaced."""

        def get_value(match: re.Match[bytes]) -> bytes:
            name, _, variant = match[1].decode().partition(".")
            value = self.constants.get(name, {}).get(variant or "value")
            return match[0] if value is None else value.encode()

        return _CONSTANT_REFERENCE.sub(get_value, content)


class CaseConfig(_YamlMap):
    """testdata.yaml, test_group.yaml, or one case's NAME.yaml."""

    ignored_keys = (
        "on_reject grading grader_flags accept_score reject_score range scoring max_score "
        "score_aggregation score_mode require_pass static_validation_score static_validator_args "
        "answer_validator_args input_visualizer_args output_visualizer_args full_feedback hint "
        "description"
    )
    args: Words = ()
    input_validator_args: WordsByName = {}
    input_validator_flags: WordsByName = {}
    output_validator_args: Words = ()
    output_validator_flags: Words = ()

    def merge_with_parent(self, parent: CaseConfig) -> CaseConfig:
        return parent.model_copy(update={key: getattr(self, key) for key in self.model_fields_set})

    def get_input_validator_args(self, validator_path: Path) -> tuple[str, ...]:
        args_by_name = self.input_validator_flags | self.input_validator_args
        names = (validator_path.name, validator_path.stem, "")
        return next((args_by_name[name] for name in names if name in args_by_name), ())


class SubmissionRule(BaseModel):
    """The keys that say how to start a submission. Others may be names of test groups."""

    language: str = ""
    main_file: str = ""


class SubmissionRules(RootModel[Mapping[str, SubmissionRule]]):
    """submissions.yaml, by glob pattern."""


def load_yaml[Model: BaseModel](
    path: Path, model: type[Model], problem: ProblemMetadata | None = None
) -> Model:
    """Parse `path`, with the constants of `problem`. Raise UsageError, naming the file and key."""
    content = decode_text(read_bytes(path, str(path))).encode()
    content = problem.substitute_constants(content) if problem else content
    try:
        # BaseLoader leaves every scalar a string, so an argument such as 1.50 stays as written.
        values: Any = yaml.load(content, yaml.BaseLoader)
        return model.model_validate(values or {})
    except yaml.MarkedYAMLError as error:
        location = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{location}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path}: not valid YAML") from error
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(part for part in details["loc"] if part and isinstance(part, str))
        message = details["msg"].removeprefix("Value error, ")
        message = "no such key" if details["type"] == "extra_forbidden" else message
        raise UsageError(": ".join(filter(None, [str(path), key, message]))) from error
