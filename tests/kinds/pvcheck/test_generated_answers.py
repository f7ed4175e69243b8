from tournament.core.case import Case
from tournament.kinds.pvcheck.kind import Pvcheck


def test_a_generated_case_expects_the_sections_and_precision_of_the_examples():
    example = Case("a.test", 1, expected="[ROWS]\n1 0.50 0.125\n")
    kind = Pvcheck().adapt_to_generated_cases([example])
    output = "[DEBUG]\nsecret\n[ROWS]\n2 0.333333 0.666667\n3 1 2.000000\n"
    assert kind.answer(Case("", 1), output) == "[ROWS]\n2 0.33 0.667\n3 1.00 2.000\n"
    assert kind.answer(Case("", 1), "[DEBUG]\nsecret\n") is None
