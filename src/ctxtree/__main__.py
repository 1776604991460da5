"""`python -m ctxtree` is the same as `ctxtree`."""

from ctxtree.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
