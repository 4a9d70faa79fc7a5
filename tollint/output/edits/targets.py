"""Says on which targets the effects of an edit hold."""

from collections.abc import Sequence

from tollint.diff.model import Effect
from tollint.output import targets
from tollint.output.markup import Markup
from tollint.rules.model import Skip


def where(effects: Sequence[Effect], markup: Markup) -> str:
    """Name the targets of some effects, which all have the file, the rule and the kind of the first."""
    first = effects[0]
    chosen = {target for effect in effects for target in effect.change.targets}
    skip = first.rule if isinstance(first.rule, Skip) else None
    is_unskipped = first.change.kind == "unskipped"
    return targets.where(chosen, first.file.targets, skip, markup, is_unskipped=is_unskipped)
