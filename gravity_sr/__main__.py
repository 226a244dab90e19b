"""`python -m gravity_sr` is the `gravity-sr` command."""

from gravity_sr.cli import main

if __name__ == "__main__":
    main()
