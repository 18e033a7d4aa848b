"""The attributes that rulegen adds to a DMN model, so that it can read the model back. Engines ignore them."""

NAMESPACE = "urn:rulegen:dmn"
# The name in the rule file, as a FEEL string.
NAME = f"{NAMESPACE} name"
RULE_ID = f"{NAMESPACE} rule"
ORDERED = f"{NAMESPACE} ordered"
# The rule file had no `input` lines.
INFERRED = f"{NAMESPACE} inferred"
ROLE = f"{NAMESPACE} role"
# The roles: the table that tells valid records, an input without the values that count as missing, a `let`,
# and the decision that combines the hits of a table, whose own role is then the policy, such as `highest`.
VALIDITY = "validity"
KNOWN_VALUE = "known value"
LET = "let"
COMBINING = "combining"
