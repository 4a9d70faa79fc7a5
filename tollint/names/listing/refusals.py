"""The reasons to refuse a file that several readers share."""

from tollint.errors import TollintError

NO_GPU = "No HIP devices available"
"""What the harness prints in place of its tests, before it exits with status 0."""

HOW_TO_LIST = "save the output of `PROGRAM --gtest_list_tests`"


class ListingError(TollintError):
    """Readers do not know the file's name, so `at` adds it."""

    def at(self, place: str) -> TollintError:
        return TollintError(f"{place}: {self.message}", self.hint)


def no_names(why: str) -> ListingError:
    return ListingError(f"no test names: {why}", HOW_TO_LIST)


def no_gpu() -> ListingError:
    return ListingError(
        f'no test names: the listing was made without a GPU ("{NO_GPU}")',
        "list the tests on a machine with a GPU, or use --bundles and --sources, which need none",
    )


def ctest_names(what: str) -> ListingError:
    return ListingError(
        f"{what} holds CTest's names for the tests, which are not GoogleTest's",
        f"{HOW_TO_LIST}, or of `ctest --show-only=json-v1`",
    )


def damaged(form: str, detail: object) -> ListingError:
    return ListingError(f"the {form} is damaged or cut short: {detail}", "make or fetch the file again")


def over_limit(excess: str) -> ListingError:
    return ListingError(f"over the limit for a listing: {excess}", "check that this is the file you meant")
