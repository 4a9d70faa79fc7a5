"""The program's entry. It takes care of signals before it imports anything that takes time."""

import sys


def main() -> int:
    """Run the command line, and return the exit status."""
    try:
        from tollint.signals import run_until_signal

        return run_until_signal(_command_line)
    except KeyboardInterrupt:  # it came before the handlers were in place
        return 130


def _command_line() -> int:
    from tollint import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
