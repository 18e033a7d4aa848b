"""`rulegen score`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from rulegen.cli.console import aligned, emit_json
from rulegen.cli.options import AsJson, Data, DecisionName, RulesFile, Target, reads_data
from rulegen.errors import RulegenError
from rulegen.notices import counted, note

if TYPE_CHECKING:
    from rulegen.audit.score import Score

_WIDEST_MATRIX = 12


@reads_data
def run(
    rules: RulesFile,
    data: Data,
    reading: dict[str, Any],
    decision: DecisionName = None,
    target: Target = None,
    update: Annotated[bool, Option("--update", help="Renew the counts and the evidence line in RULES.")] = False,
    min_accuracy: Annotated[
        float | None, Option(metavar="SHARE", help="Exit 1 if accuracy is below this, from 0 to 1.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare decisions with the true outcomes in a table.

    \b
    Example:
      rulegen score examples/insurance.rules examples/insurance.csv --min-accuracy 1
    """
    import rulegen

    if min_accuracy is not None and not 0 <= min_accuracy <= 1:
        raise RulegenError(f"--min-accuracy is a share from 0 to 1, such as 0.9, but got {min_accuracy:g}")
    score = rulegen.score(rules, data, decision=decision, target=target, update=update, **reading)
    if as_json:
        emit_json(score.as_json())
    else:
        print("\n\n".join(_rate_blocks(score) if score.rate else _class_blocks(score)))
    if min_accuracy is None:
        return
    if score.accuracy is None:
        raise RulegenError(f"--min-accuracy does not apply: `{score.decision}` sorts rows by a rate")
    if score.accuracy < min_accuracy:
        note(f"Accuracy {score.accuracy:.6g} is below --min-accuracy {min_accuracy:g}.")
        raise Exit(1)


def _class_blocks(score: "Score") -> Iterator[str]:
    from rulegen.rules.spelling import plain_text

    overall = score.overall
    yield "\n".join(
        [
            f"{score.decision}: {overall.hits:,.0f} of {counted(overall.total, 'row')} right, accuracy {overall.text()}"
            f" (always guessing the commonest class: {score.baseline.text()})",
            *_left_out(score, score.rows - overall.total),
        ]
    )
    yield aligned(
        [
            ("class", "rows", "found", "decided", "right"),
            *(
                (
                    plain_text(each.outcome),
                    f"{each.found.total:,}",
                    each.found.text(),
                    f"{each.rows:,}",
                    each.share.text(),
                )
                for each in score.classes
            ),
        ]
    )
    yield _matrix(score)
    yield aligned(
        [
            ("rule", "outcome", "rows", "right", "accuracy"),
            *(
                (
                    each.label,
                    plain_text(each.rule.outcome),
                    f"{each.share.total:,.0f}",
                    f"{each.share.hits:,.0f}",
                    each.share.text(),
                )
                for each in score.rules
            ),
        ],
        left=2,
    )


def _matrix(score: "Score") -> str:
    from rulegen.rules.spelling import plain_text

    names = {outcome: "(none)" if outcome is None else plain_text(outcome) for outcome in score.matrix_columns}
    if len(names) > _WIDEST_MATRIX:
        cells = [
            (plain_text(actual), names[decided], f"{rows:,}")
            for actual, by_decided in score.confusion.items()
            for decided, rows in by_decided.items()
            if decided != actual
        ]
        return aligned([("actual", "mistaken for", "rows"), *cells], left=2)
    lines = [
        (plain_text(actual), *(f"{by_decided.get(decided, 0):,}" for decided in names))
        for actual, by_decided in score.confusion.items()
    ]
    return aligned([("actual \\ decided", *names.values()), *lines])


def _rate_blocks(score: "Score") -> Iterator[str]:
    from rulegen.audit.figures import Share, amount_text
    from rulegen.rules.spelling import plain_text

    def figures(rows: int, share: Share) -> tuple[str, ...]:
        return f"{rows:,}", amount_text(share.hits), amount_text(share.total), share.text(), share.interval_text

    headings = ("rows", "events", "exposure", "rate", "95% interval")
    overall = f"{score.decision}: the rate over {counted(score.rows, 'row')} is {score.overall.text()}"
    yield "\n".join([overall, *_left_out(score, 0 if score.overall.per_exposure else score.rows - score.overall.total)])
    classes = [(plain_text(each.outcome), *figures(each.rows, each.share)) for each in score.classes]
    yield aligned([("class", *headings), *classes])
    rules = [(each.label, plain_text(each.rule.outcome), *figures(each.rows, each.share)) for each in score.rules]
    yield aligned([("rule", "outcome", *headings), *rules], left=2)


def _left_out(score: "Score", unlabelled: float) -> Iterator[str]:
    consequence = "" if score.rate else ", wrong if scored" if unlabelled else ", counted as wrong"
    if score.invalid:
        yield f"Not valid records{consequence}: {counted(score.invalid, 'row')} (`rulegen apply` says why)"
    if score.undecided:
        yield f"Matched by no rule{consequence}: {counted(score.undecided, 'row')}"
    if unlabelled:
        yield f"No value in `{score.target}`, not scored: {counted(unlabelled, 'row')}"
