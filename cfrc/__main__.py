"""`python -m cfrc`, which is also how torchrun starts it."""

from cfrc.cli import main

if __name__ == "__main__":
    main(prog_name="cfrc")
