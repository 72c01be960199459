"""Start-up time of the commands. Call this only in a process that the package owns."""

import sys


def skip_unused_imports() -> None:
    """Block rfc3987_syntax, which compiles 39 grammars when imported and takes over a second.

    jsonschema imports it if it can, for a check of IRIs that neither nbformat nor jupyter-book enables.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
