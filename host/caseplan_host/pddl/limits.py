"""The largest input that is accepted. Anything past a limit is refused with its name."""

FILE_BYTES = 1 << 20
NESTING = 64
"""Brackets open at once; also the depth of a derived predicate, with those that it uses."""
NAME_BYTES = 255
TYPES = 500
EITHERS = 500
"""Different (either ...) types."""
OBJECTS = 2_000
ARGUMENTS = 16
"""Of a predicate, a function or an action; also the quantified variables in scope at once."""
FACTS = 8_000
ACTIONS = 16_000
"""Ground actions and their conditional effects together."""
CONDITIONS = 250
"""Literals and comparisons in one ground precondition, or in the condition of one effect."""
DIGITS = 100
"""Of a number's numerator, or of its denominator."""
FLUENTS = 2_000
DERIVED = 200
"""Derived predicates."""
ALTERNATIVES = 2_048
"""Conjunctions that one condition or goal may expand to."""

# These two stop a grounding that explodes before there is anything to count. They count work
# and not time, so that a file is accepted on every machine or on none.
JOIN_ROWS = 400_000
"""Partial and whole bindings of parameters that are tried."""
EXPANSION_STEPS = 2_000_000
"""Literals visited or copied while quantifiers and disjunctions are expanded."""
