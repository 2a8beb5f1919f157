"""The `plal` program's start."""

import sys
from contextlib import suppress
from pathlib import Path


def main() -> None:
    match sys.argv[1:]:
        case ["stop", folder] if not folder.startswith("-"):
            # On Windows the command itself takes a second to load. It reports what fails here.
            from plal.operations.run.control import request_stop

            with suppress(Exception):
                request_stop(Path(folder))
    from plal.cli import app

    app.main()


if __name__ == "__main__":
    main()
