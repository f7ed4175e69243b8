"""Validate a reported cause against evidence that diagnosis did not have.

That evidence is the mutated line, and the mutant's behaviour on a held-out set of cases.
"""

import re
from functools import cached_property

from rules.board import PREMIUM_NAMES, SQUARE_COUNT
from rules.bugs import (
    BUG_CATALOGUE,
    PARTS_BY_COMPOUND_BUG,
    combine_bugs,
    make_misplaced_premium_bug,
)
from rules.constant_bugs import iter_constant_bugs
from tournament.core.verdict import Verdict
from tournament.grading.diagnosis.format_errors import OutputFormatError
from tournament.grading.diagnosis.text import TextDiagnoser
from tournament.grading.diagnosis.traits import PatternClaim

MISPLACED_PREMIUM_BUGS = [
    make_misplaced_premium_bug(square, code)
    for square in range(SQUARE_COUNT)
    for code in PREMIUM_NAMES
]
BUGS = {
    bug.description: bug
    for bug in (
        *BUG_CATALOGUE,
        *PARTS_BY_COMPOUND_BUG,
        *MISPLACED_PREMIUM_BUGS,
        *iter_constant_bugs(),
    )
}
FORMS = {f"It {form.value}.": form for form in OutputFormatError}
CLAIMS = {claim: re.compile(rf"It (.*)\. {claim.value.format('(.*)')}") for claim in PatternClaim}
MIN_MATCH_RATE = 0.8


class CauseValidator:
    def __init__(self, kind, cases):
        """Validate against `cases`, the held-out set."""
        self.kind, self.cases = kind, cases
        self.diagnoser = kind.diagnoser(cases) or TextDiagnoser(kind, cases)
        self.traits = [set(self.diagnoser.traits(case)) for case in range(len(cases))]

    def validate_cause(self, text, texts, changes, program_results):
        """Return the category of the cause `text`, and whether it is true (None if untested).

        `program_results` holds the mutant's result on the held-out set, then that of each single
        mutation in `changes`.
        """
        text = self.expand_implied_trait(text, program_results[0])
        texts = [self.expand_implied_trait(other, program_results[0]) for other in texts]
        if text in FORMS:
            return "form", any(can_cause(change, FORMS[text]) for change in changes)
        if bugs := parse_bugs(text):
            others = [bug for other in texts if other != text for bug in parse_bugs(other)[:1]]
            return "named bug", is_any_true(
                self.has_bug(bug, others, program_result)
                for bug in bugs
                for program_result in program_results
            )
        if not (parsed_claim := parse_claim(text)):
            return "symptom", any(
                self.find_failures_with_symptom(text[3:-1], program_result)
                for program_result in program_results
            )
        claim, symptom, traits = parsed_claim
        matching_cases = self.find_cases_with_traits(traits)
        if claim is PatternClaim.MORE_OFTEN:
            others = [parse_claim(other) for other in texts if other != text]
            claimed_cases = set().union(
                *(self.find_cases_with_traits(o[2]) for o in others if o and o[1] == symptom)
            )
            remaining_cases = set(range(len(self.cases))) - matching_cases - claimed_cases
            failures = (
                self.find_failures_with_symptom(symptom, program_result)
                for program_result in program_results
            )
            return "trait", is_any_true(
                is_twice_as_often(failed_cases, matching_cases, remaining_cases)
                for failed_cases in failures
            )
        min_fraction = MIN_MATCH_RATE if claim is not PatternClaim.FEW_PASS else 0.5
        category = "fails all" if claim is PatternClaim.ANY_CASE else "trait"
        return category, has_min_fraction(
            matching_cases.intersection(program_results[0].failed_indexes.tolist()),
            matching_cases,
            min_fraction,
        )

    def expand_implied_trait(self, text, program_result):
        """Return `text` with "such case" replaced by the trait that its symptom implies."""
        for case in program_result.failed_indexes.tolist() if "such case" in text else ():
            symptom = self.diagnoser.symptom(case, program_result.observations[case].output)
            if text.startswith(f"It {symptom.text}. "):
                start, plural, rest = re.fullmatch("(.*)such case(s?)(.*)", text).groups()
                return f"{start}case{plural} with {symptom.trait}{' and' * (rest != '.')}{rest}"
        return text

    def has_bug(self, bug, other_bugs, program_result):
        """Return whether the mutant answers like `bug`, alone or combined with `other_bugs`.

        Only the cases that detect `bug` count. Return None if there are none.
        """
        single_referee, combined_referee = (
            bug(self.kind.lexicon),
            combine_bugs(bug, *other_bugs)(self.kind.lexicon),
        )
        detecting_cases, matching_cases = [], []
        for case, position in enumerate(self.positions):
            if (answer := single_referee.judge(position).answer) != self.cases[case].expected:
                detecting_cases.append(case)
                if program_result.observations[case].output in (
                    answer,
                    combined_referee.judge(position).answer,
                ):
                    matching_cases.append(case)
        return has_min_fraction(matching_cases, detecting_cases, MIN_MATCH_RATE)

    @cached_property
    def positions(self):
        return list(map(self.kind.get_position, self.cases))

    def find_cases_with_traits(self, traits):
        return {case for case, case_traits in enumerate(self.traits) if case_traits >= traits}

    def find_failures_with_symptom(self, symptom, program_result):
        """Return the failures with `symptom`. All abnormal terminations count as one symptom."""
        is_termination = re.match(
            "ends badly|runs out|gives no answer|prints (too much|more)", symptom
        )
        return {
            case
            for case in program_result.failed_indexes.tolist()
            if (
                self.diagnoser.symptom(case, program_result.observations[case].output).text
                == symptom
                if program_result.verdicts[case] == Verdict.WRONG
                else is_termination
            )
        }


def parse_bugs(text):
    return [BUGS[description] for description in text[3:-1].split(", or ") if description in BUGS]


def parse_claim(text):
    for claim, regex in CLAIMS.items():
        if match := regex.fullmatch(text):
            return claim, match[1], set(match[2].split(" and with ")) - {""}
    return None


def can_cause(change, form):
    """Return whether the mutation `change` can cause an output difference of type `form`.

    Overflow needs a narrower type. Rounding needs a narrower type or a changed format string. The
    other forms need a changed output statement.
    """
    narrows = any(
        change.before.count(wide) > change.after.count(wide) for wide in ("long long", "double")
    )
    strings = [re.findall('"[^"]*"', line) for line in (change.before, change.after)]
    if form is OutputFormatError.OVERFLOW:
        return narrows
    if form in (
        OutputFormatError.ROUNDING,
        OutputFormatError.DECIMALS,
        OutputFormatError.NUMBER_FORMAT,
    ):
        return narrows or strings[0] != strings[1]
    return bool(re.search(r"printf|puts|stop\(", change.before))


def is_twice_as_often(failures, cases, others):
    if not cases:
        return None
    return len(failures & cases) / len(cases) > 2 * len(failures & others) / max(len(others), 1)


def has_min_fraction(part, total, min_fraction):
    """Return whether `part` is at least `min_fraction` of `total`, or None if that is empty."""
    return len(part) >= min_fraction * len(total) if total else None


def is_any_true(results):
    """Return whether any of `results` is true, or None if all are None."""
    return max((result for result in results if result is not None), default=None)
