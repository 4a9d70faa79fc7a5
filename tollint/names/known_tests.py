"""All the tests that the sources at hand know, and how far those sources can be trusted to know all."""

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TypeGuard

from tollint.errors import TollintError
from tollint.harness import ARCHIVE_PREFIX
from tollint.memo import memoized
from tollint.names.model import RUN_TIME_GAP, Claim, Details, Facts, Family, Ingredients, NameSource, Recipe
from tollint.wording import nearest, phrase


class KnownTests:
    """The tests of all the name sources of one rule file."""

    def __init__(
        self, sources: Sequence[NameSource], unavailable: Sequence[str] = (), *, all_remarks: bool = True
    ) -> None:
        self.sources = sources
        self.unavailable = unavailable
        """The places of sources that git tracks but this clone does not hold."""
        self.kinds = {source.kind for source in sources}
        self._all_remarks = all_remarks

    @cached_property
    def names(self) -> Sequence[str]:
        if len(self.sources) == 1:
            return self.sources[0].names
        return list(dict.fromkeys(chain.from_iterable(source.names for source in self.sources)))

    @cached_property
    def families(self) -> list[Family]:
        """The parameterised tests whose single names are unknown, because no listing holds any of them."""
        families = dict.fromkeys(chain.from_iterable(source.families for source in self.sources))
        if not families:
            return []
        names: list[str] = []
        for source in self.sources:
            if source.kind == "listing":
                names += source.names
        listed = {stem for name in names for stem in family_stems(name)}
        unlisted = []
        for family in families:
            if family.stem in listed:
                continue
            if family.has_plain_stem or not names or not family.holds_any(names):
                unlisted.append(family)
        return unlisted

    @cached_property
    def facts(self) -> Mapping[str, Facts]:
        return {name: facts for source in self.sources for name, facts in source.facts().items()}

    @cached_property
    def has_metadata(self) -> bool:
        return any(source.has_metadata() for source in self.sources)

    @cached_property
    def claims(self) -> Mapping[str, frozenset[Claim]]:
        return {name: claims for source in self.sources for name, claims in source.claims().items()}

    @cached_property
    def claimants(self) -> list[str]:
        """The names of the engines that claim to support any test, sorted."""
        return sorted({claim.engine for claims in set(self.claims.values()) for claim in claims})

    @memoized
    def details(self, label: str) -> Details | None:
        """Return what a test's own files say. A listed test has the details of its family."""
        labels = [label, *(f"{head}*{tail}" for head, tail in family_stems(label))]
        for candidate in labels:
            for source in self.sources:
                details = source.details(candidate)
                if details:
                    return details
        return None

    @cached_property
    def former_names(self) -> Mapping[str, str]:
        return {name: former for source in self.sources for name, former in source.former_names().items()}

    @cached_property
    def parameters(self) -> Mapping[str, str]:
        return dict(ChainMap(*(dict(source.parameters()) for source in self.sources)))

    @property
    def labels(self) -> list[str]:
        """The names of all tests, and for each family a name with `*` in place of the parameter."""
        return [*self.names, *(family.label for family in self.families)]

    def has_same_content_as(self, other: "KnownTests") -> bool:
        """Tell whether two sets of tests were read from the same content, and lack the same sources."""
        ours = [source.content_id for source in self.sources]
        theirs = [source.content_id for source in other.sources]
        return ours == theirs and list(self.unavailable) == list(other.unavailable)

    def holds(self, test: str) -> bool:
        """Tell whether a name is that of a test, or may belong to a family."""
        stems = {family.stem for family in self.families}
        if test in self.names or not stems.isdisjoint(family_stems(test)):
            return True
        return any(family.holds_any([test]) for family in self.families if not family.has_plain_stem)

    def content(self, name: str) -> Hashable | None:
        """Return a value that is equal for two tests that compute the same thing, or None if unknown."""
        for source in self.sources:
            content = source.content(name)
            if content is not None:
                return content
        return None

    def ingredients(self, name: str) -> Ingredients | None:
        """Return the parts of a bundle test's recipe that are quick to read, or None if it is no bundle."""
        for source in self.sources:
            ingredients = source.ingredients(name)
            if ingredients:
                return ingredients
        return None

    @memoized
    def recipe(self, name: str) -> Recipe | None:
        """Return what a bundle test is made from, or None if it is no bundle or has no whole graph."""
        return next(filter(None, (source.recipe(name) for source in self.sources)), None)

    @property
    def remarks(self) -> list[str]:
        """What the user should know about sources that are missing, and tests that could not be named."""
        remarks = [f"{place} is tracked, but this clone does not hold it" for place in self.unavailable]
        expected = set()
        # The harness registers its bundles with RegisterTest, so beside bundles that call is no news.
        if "bundles" in self.kinds and not self._all_remarks:
            expected = {source.run_time_remark for source in self.sources}
        for source in self.sources:
            remarks += [text for text in source.remarks if text not in expected]
        return remarks

    @property
    def unreadable_files(self) -> list[str]:
        """A remark on each file of claims or metadata that cannot be read."""
        return [remark for source in self.sources for remark in source.unreadable_files()]

    @property
    def remarks_on_fates(self) -> list[str]:
        """The remarks, along with those on unreadable files, for a command that needs more than names."""
        return [*self.remarks, *self.unreadable_files]

    @property
    def knows_cpp_tests(self) -> bool:
        return bool(self.kinds & {"listing", "sources"})

    def unknown_tests(self, text: str) -> list[str]:
        """Return globs for the tests that a filter could mean and that every source may have missed."""
        if self.blind_spot(text):
            return ["*"]
        if self.knows_cpp_tests:
            return self.gaps
        return [] if text.startswith(self._bundle_prefixes) else ["*"]

    @cached_property
    def gaps(self) -> list[str]:
        """Globs for the tests that the C++ sources make but cannot name. A listing leaves none."""
        if "listing" in self.kinds:
            return []
        globs = chain.from_iterable(source.gaps for source in self.sources)
        return [glob for glob in globs if glob != RUN_TIME_GAP or "bundles" not in self.kinds]

    @cached_property
    def _bundle_prefixes(self) -> tuple[str, ...]:
        """The first word of each bundle's suite, such as `quick_`."""
        return tuple({f"{name.partition('.')[0].partition('_')[0]}_" for name in self.facts})

    def blind_spot(self, text: str) -> str | None:
        """Return why a filter may match a test that no source here knows, or None if it cannot."""
        if self.unavailable:
            return f"this clone does not hold {self.unavailable[0]}"
        if "listing" in self.kinds:
            return None
        if not self.sources:
            return "there is no source of test names"
        if self.kinds == {"log"}:
            return "a run log or a filtered listing holds only some of the tests"
        if text.startswith(ARCHIVE_PREFIX):
            return f"{ARCHIVE_PREFIX}* tests come from archives that are not in git"
        if "/" in text and not self.knows_cpp_tests:
            return phrase("only C++ tests have a `/` in their names, and bundles do not tell those")
        if RUN_TIME_GAP in self.gaps and self._spells_unknown_suite(text):
            return "the C++ sources name some suites only at run time"
        return None

    def _spells_unknown_suite(self, text: str) -> bool:
        """Tell whether a filter starts with the whole name of a suite that is like none of those known."""
        suite, dot, _ = text.partition(".")
        if not (dot and suite.isidentifier()):
            return False
        return suite not in self._suite_words and not nearest(suite, self._suite_words)

    @cached_property
    def _suite_words(self) -> set[str]:
        """The names of the known suites and of their instantiations."""
        return {word for label in self.labels for word in label.partition(".")[0].split("/")}


def family_stems(name: str) -> list[tuple[str, str]]:
    """Return the text before and after a name's parameter, read as a value's and then as a type's."""
    suite, dot, test = name.partition(".")
    return [(name[: name.rfind("/") + 1], ""), (suite[: suite.rfind("/") + 1], dot + test)]


def has_names(known_tests: KnownTests | None) -> TypeGuard[KnownTests]:
    """Tell whether there are test names. There are none if every source is unavailable."""
    return known_tests is not None and bool(known_tests.sources)


def need_names(known_tests: KnownTests | None) -> KnownTests:
    """Return the known tests, or raise an error that says how to name a source of them."""
    if has_names(known_tests):
        return known_tests
    raise TollintError(
        known_tests.remarks[0] if known_tests and known_tests.remarks else "no source of test names",
        "give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init` to find them",
    )
